use std::process::{Command, Stdio};

use crate::support::{Outcome, Sandbox};
use crate::{announced, answers, game};

crate::tests![
    exit_stops_a_game_that_runs_on,
    other_parts_of_the_variable_and_the_commands_own_flag_are_kept,
    an_earlier_trace_is_not_taken_for_the_new_one,
    a_dump_is_not_taken_for_the_trace,
    a_crash_leaves_a_repaired_trace_and_an_error,
    a_hung_game_is_stopped_at_the_time_out,
    #[cfg(unix)]
    ctrl_c_leaves_a_whole_trace_even_behind_a_wrapper,
];

fn record(sandbox: &Sandbox, flags: &str, game_args: &str) -> Command {
    let mut command = sandbox.command(&["record", "--format", "json"]);
    command
        .args(flags.split_whitespace())
        .args(["--", &game::program(), game::FLAG]);
    command
        .args(game_args.split_whitespace())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn run(command: &mut Command) -> Outcome {
    command.output().unwrap().into()
}

/// The frames in a trace, which must be whole, and the only file in its folder.
#[track_caller]
fn frames_in_whole_trace(sandbox: &Sandbox) -> u64 {
    let text = std::fs::read(sandbox.path("traces/t.json")).unwrap();
    serde_json::from_slice::<serde_json::Value>(&text).unwrap();
    assert_eq!(sandbox.path("traces").read_dir().unwrap().count(), 1);
    let stats = sandbox
        .run(&["stats", "traces/t.json", "--format", "json"])
        .json();
    stats["frames"].as_u64().unwrap()
}

fn exit_stops_a_game_that_runs_on() {
    let sandbox = Sandbox::new();
    let outcome = run(&mut record(
        &sandbox,
        "--exit --frames 40 --skip 5",
        "announce=pid",
    ));
    let stats = outcome.json();
    assert_eq!(
        (&stats["frames"], &stats["meta"]["skipped"]),
        (&40.into(), &5.into())
    );
    assert!(
        outcome.stderr.contains("the game's own output"),
        "{outcome:#?}"
    );
    assert!(sandbox.path("out/profiler/trace-cpu.json").exists());
    assert!(!answers(announced(&sandbox.path("pid"))));
}

fn other_parts_of_the_variable_and_the_commands_own_flag_are_kept() {
    let sandbox = Sandbox::new();
    let mut command = record(&sandbox, "--frames 7", "frames=30");
    let stats = run(command.env("AMORIS_TRACE", "frames=99,skip=3,out=t-{pid}.json.gz")).json();
    assert_eq!(
        (&stats["frames"], &stats["meta"]["skipped"]),
        (&7.into(), &3.into())
    );
    let stats = run(&mut record(
        &sandbox,
        "",
        "frames=30 --trace=frames=9,skip=0,out=own.json",
    ))
    .json();
    assert!(stats["frames"] == 9 && sandbox.path("own.json").exists());
    run(record(&sandbox, "", "").env("AMORIS_TRACE", "frmes=1"))
        .assert_error(&["AMORIS_TRACE", "frmes"]);
}

fn an_earlier_trace_is_not_taken_for_the_new_one() {
    let sandbox = Sandbox::new();
    for frames in [5, 8] {
        let flags = format!("--frames {frames} --skip 0 -o traces/t.json");
        assert_eq!(
            run(&mut record(&sandbox, &flags, "frames=20")).json()["frames"],
            frames
        );
    }
    let untraced = [env!("CARGO_BIN_EXE_trace-cli"), "--version"];
    let args = [&["record", "-o", "traces/t.json", "--"], &untraced[..]].concat();
    sandbox
        .run(&args)
        .assert_error(&["wrote no trace", "Session::from_env"]);
    sandbox
        .run(&["record", "--", "./absent"])
        .assert_error(&["cannot start", "absent"]);
    let below_a_file = run(&mut record(&sandbox, "-o traces/t.json/t.json", ""));
    below_a_file.assert_error(&["cannot write"]);
    assert_eq!(frames_in_whole_trace(&sandbox), 8);
}

fn a_dump_is_not_taken_for_the_trace() {
    for out in ["t-{pid}.json", "t-{n}.json"] {
        let sandbox = Sandbox::new();
        let flags = format!("--exit --frames 400 --skip 0 -o {out}");
        let mut command = record(&sandbox, &flags, "");
        // Every frame is a hitch.
        command.env("AMORIS_TRACE", "hitch=1ms,before=2,after=1");
        let stats = run(command.env("WORK_MS", "2")).json();
        assert_eq!(stats["frames"], 400, "{out}");
        assert!(sandbox.path("").read_dir().unwrap().count() > 1);
    }
}

fn a_crash_leaves_a_repaired_trace_and_an_error() {
    let sandbox = Sandbox::new();
    let outcome = run(&mut record(
        &sandbox,
        "--skip 0 -o traces/t.json",
        "frames=30 then=abort",
    ));
    outcome.assert_error(&["the command failed", "ended early"]);
    assert!(outcome.stdout.contains("update") && frames_in_whole_trace(&sandbox) >= 29);
}

fn a_hung_game_is_stopped_at_the_time_out() {
    let sandbox = Sandbox::new();
    let flags = "--skip 0 -o traces/t.json --timeout 4";
    run(&mut record(
        &sandbox,
        flags,
        "frames=30 then=hang announce=pid",
    ))
    .assert_error(&["timed out"]);
    assert_eq!(frames_in_whole_trace(&sandbox), 30);
    assert!(!answers(announced(&sandbox.path("pid"))));
}

#[cfg(unix)]
fn ctrl_c_leaves_a_whole_trace_even_behind_a_wrapper() {
    let sandbox = Sandbox::new();
    let script = format!("{}; true", game::line("announce=pid"));
    let mut command = sandbox.command(&["record", "--frames", "all", "--skip", "0"]);
    command.args([
        "-o",
        "traces/t.json",
        "--format",
        "json",
        "--",
        "sh",
        "-c",
        &script,
    ]);
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let pid = announced(&sandbox.path("pid"));
    crate::press_ctrl_c(&child);
    let stats = Outcome::from(child.wait_with_output().unwrap()).json();
    // A trace that had to be repaired would have a note.
    assert!(frames_in_whole_trace(&sandbox) >= 20 && !stats.to_string().contains("ended early"));
    assert!(!answers(pid));
}
