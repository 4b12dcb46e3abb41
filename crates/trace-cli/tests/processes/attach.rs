use std::process::{Child, Command, Stdio};

use crate::support::Sandbox;
use crate::{announced, answers, game};

crate::tests![
    a_game_runs_on_and_can_be_attached_to_again,
    the_ring_is_dumped_if_there_is_one,
    a_recording_that_is_cut_short_is_saved_whole,
];

/// A running game, which is killed when this is dropped.
struct Game(Child);

impl Game {
    fn start(sandbox: &Sandbox, spec: &str) -> Self {
        let mut command = Command::new(game::program());
        command
            .args([game::FLAG, "announce=pid"])
            .current_dir(sandbox.path(""));
        let game = Self(
            command
                .env("AMORIS_TRACE", spec)
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        );
        assert_eq!(announced(&sandbox.path("pid")), game.0.id());
        game
    }

    fn pid(&self) -> String {
        self.0.id().to_string()
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
        // Calling it clears away its socket.
        answers(self.0.id());
    }
}

fn a_game_runs_on_and_can_be_attached_to_again() {
    let sandbox = Sandbox::new();
    let game = Game::start(&sandbox, "listen,skip=0");
    for frames in ["10", "25"] {
        let stats = sandbox
            .run(&[
                "attach",
                &game.pid(),
                "--frames",
                frames,
                "--format",
                "json",
            ])
            .json();
        assert_eq!(stats["rows"]["cpu"]["update"]["n"].to_string(), frames);
    }
    assert_eq!(sandbox.path("out/profiler").read_dir().unwrap().count(), 2);
    let own_pid = std::process::id().to_string();
    sandbox
        .run(&["attach", &own_pid])
        .assert_error(&[&own_pid, "AMORIS_TRACE=listen"]);
}

fn the_ring_is_dumped_if_there_is_one() {
    let sandbox = Sandbox::new();
    let game = Game::start(&sandbox, "listen,skip=0,hitch=100s");
    let stats = sandbox
        .run(&["attach", &game.pid(), "--dump", "--format", "json"])
        .json();
    assert!(stats["frames"].as_u64() >= Some(15), "{stats}");

    let sandbox = Sandbox::new();
    let game = Game::start(&sandbox, "listen,skip=0");
    sandbox
        .run(&["attach", &game.pid(), "--dump", "-o", "traces/t.json"])
        .assert_error(&["hitch"]);
    assert_eq!(sandbox.path("traces").read_dir().unwrap().count(), 0);
}

fn a_recording_that_is_cut_short_is_saved_whole() {
    let sandbox = Sandbox::new();
    let game = Game::start(&sandbox, "listen,skip=0");
    let flags = [
        "--frames",
        "1000000",
        "--timeout",
        "3",
        "-o",
        "t.json",
        "--format",
        "json",
    ];
    let stats = sandbox
        .run(&[&["attach", &game.pid()], &flags[..]].concat())
        .json();
    assert!(
        stats["frames"].as_u64() > Some(0) && stats["warnings"][0]["code"] == "note",
        "{stats}"
    );
    let saved = std::fs::read(sandbox.path("t.json")).unwrap();
    serde_json::from_slice::<serde_json::Value>(&saved).unwrap();
    assert!(answers(game.0.id()));
}
