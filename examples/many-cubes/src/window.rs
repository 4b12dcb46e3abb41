//! Runs the game in a window.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::NamedKey;
use winit::window::{Window, WindowId};

use crate::device::create_instance;
use crate::game::Game;
use crate::options::Options;

pub(crate) fn run(options: Arc<Options>) -> Result<()> {
    let event_loop =
        EventLoop::new().context("cannot open a window; --headless-bench N needs none")?;
    event_loop.set_control_flow(ControlFlow::Poll);
    let mut app = App {
        size: options.size,
        options,
        game: None,
        outcome: Ok(()),
    };
    event_loop.run_app(&mut app)?;
    app.outcome
}

struct App {
    options: Arc<Options>,
    size: [u32; 2],
    game: Option<Game>,
    outcome: Result<()>,
}

impl App {
    fn start(&mut self, event_loop: &ActiveEventLoop) -> Result<Game> {
        let attributes = Window::default_attributes()
            .with_title("many_cubes")
            .with_inner_size(PhysicalSize::<u32>::from(self.size));
        let window = event_loop.create_window(attributes)?;
        self.resize(window.inner_size());
        let instance = create_instance(&self.options, Some(event_loop.owned_display_handle()));
        let surface = instance.create_surface(window)?;
        Game::new(self.options.clone(), &instance, Some(surface))
    }

    fn resize(&mut self, size: PhysicalSize<u32>) {
        // A minimised window has no area.
        if size.width > 0 && size.height > 0 {
            self.size = size.into();
        }
    }

    fn fail(&mut self, event_loop: &ActiveEventLoop, error: anyhow::Error) {
        self.outcome = Err(error);
        self.game = None;
        event_loop.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.game.is_none() {
            match self.start(event_loop) {
                Ok(game) => self.game = Some(game),
                Err(error) => self.fail(event_loop, error),
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::Resized(size) => self.resize(size),
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::KeyboardInput { event, .. } if event.logical_key == NamedKey::Escape => {
                event_loop.exit()
            }
            _ => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(game) = self.game.as_mut().filter(|_| !event_loop.exiting()) else {
            return;
        };
        match game.frame(self.size) {
            Ok(true) => {}
            Ok(false) => event_loop.exit(),
            Err(error) => self.fail(event_loop, error),
        }
    }

    // The surface must go while the connection to the display is still open.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(game) = self.game.take() {
            self.outcome = game.finish();
        }
    }
}
