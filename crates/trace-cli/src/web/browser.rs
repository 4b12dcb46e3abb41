//! Starts the server and points the user's browser at it.

use std::env;
use std::io;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::Result;

use super::server::{Response, Server};
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct ServeArgs {
    /// Only print the address
    #[arg(long)]
    no_browser: bool,
    /// Listen on this port of 127.0.0.1, for an SSH tunnel [default: any free port]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

impl ServeArgs {
    /// Prints the address on stdout, opens it, and answers until a response stops the server.
    pub(crate) fn serve(
        &self,
        route: impl Fn(&str) -> Result<Response> + Send + Sync + 'static,
    ) -> Result<()> {
        let server = Server::bind(self.port.unwrap_or(0))?;
        let address = server.address()?;
        terminal::print(|out| writeln!(out, "{address}"))?;
        if !self.no_browser {
            // Some launchers return only when the browser closes.
            thread::spawn(move || {
                let opened = |launcher| launch(launcher).unwrap_or(false);
                if !launchers(&address).into_iter().any(opened) {
                    terminal::note("No browser could be started. Open that address in one.");
                }
            });
        }
        server.serve(route);
        Ok(())
    }
}

fn launchers(address: &str) -> Vec<Command> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    if let Some(browser) = variable("BROWSER") {
        return vec![open::with_command(address, browser)];
    }
    // Without a desktop, xdg-open would fall back on a text browser, which cannot run the page.
    let has_desktop = cfg!(any(windows, target_os = "macos"))
        || ["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"]
            .into_iter()
            .any(|name| variable(name).is_some());
    if has_desktop {
        open::commands(address)
    } else {
        Vec::new()
    }
}

fn launch(mut launcher: Command) -> io::Result<bool> {
    // In a group of its own, a browser that this starts outlives the Ctrl-C that ends trace-cli.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut launcher, 0);
    launcher
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    Ok(launcher.status()?.success())
}
