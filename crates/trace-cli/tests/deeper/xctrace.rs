use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use crate::export::write_tables;
use crate::support::{Outcome, Sandbox};

/// `$RECORDING` is what it does in place of recording.
const XCRUN: &str = r#"
printf '%s|' "$@" >>calls; echo >>calls
[ "$1" = xctrace ] || exit 64
for word; do
    case $last in --output) out=$word ;; --xpath) xpath=$word ;; esac
    last=$word
done
case $2,$xpath in
record,) eval "${RECORDING:-mkdir \"\$out\"}" ;;
export,) cp toc.xml "$out" ;;
*) table=${xpath##*schema=\"}; cp "tables/${table%%\"*}.xml" "$out" ;;
esac"#;
const UNTIL_INTERRUPTED: &str =
    r#"trap 'mkdir "$out"; exit' INT; echo $$ >pid; while sleep 0.05; do :; done"#;

fn on_a_mac(target: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.install("xcrun", XCRUN);
    sandbox.install("scutil", "echo \"Ann's Mac\"");
    sandbox.install("wine", "");
    write_tables(&sandbox.path("tables"), 2_000_000);
    let toc = format!(
        r#"<trace-toc><run number="2"><info><target>
        <device name="Ann's Mac" uuid="0A1B2C3D-0000-4000-8000-00AA11BB22CC"/>
        <process pid="{target}" path="/Users/ann/wine"/></target></info><data>
        <table schema="metal-gpu-intervals"/><table schema="os-signpost"/>
        <table schema="metal-current-allocated-size"/></data></run></trace-toc>"#
    );
    fs::write(sandbox.path("toc.xml"), toc).unwrap();
    sandbox
}

fn run(sandbox: &Sandbox, args: &[&str], recording: &str) -> Outcome {
    let mut command = sandbox.with_stand_ins(args);
    command.env("RECORDING", recording).output().unwrap().into()
}

/// trace-cli, once xctrace is recording, and xctrace's process ID.
fn start(sandbox: &Sandbox, args: &[&str]) -> (Child, Pid) {
    let mut command = sandbox.with_stand_ins(args);
    command
        .env("RECORDING", UNTIL_INTERRUPTED)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let (child, start) = (command.spawn().unwrap(), Instant::now());
    let pid = loop {
        let text = fs::read_to_string(sandbox.path("pid")).unwrap_or_default();
        if let Some(pid) = text.trim().parse().ok().and_then(Pid::from_raw) {
            break pid;
        }
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "xctrace never started"
        );
        std::thread::sleep(Duration::from_millis(10));
    };
    (child, pid)
}

fn assert_public(text: &str) {
    for private in ["Ann's", "0A1B2C3D", "Users"] {
        assert!(!text.contains(private), "{text}");
    }
}

#[test]
fn record_launches_exports_and_finds_the_game_behind_wine() {
    let sandbox = on_a_mac(41);
    let args = [
        "record",
        "--instruments",
        "--seconds=2",
        "--format=json",
        "--",
        "wine",
        "my game.exe",
    ];
    let outcome = run(&sandbox, &args, "");
    assert_eq!(outcome.json()["meta"]["process"], "game.exe");
    assert_eq!(outcome.json()["memory"]["peak_gpu_bytes"], 5 << 20);
    let calls = sandbox.read("calls");
    let calls = Vec::from_iter(calls.lines());
    assert!(calls[0].starts_with("xctrace|record|--template|Metal System Trace|"));
    assert!(calls[0].contains("|--time-limit|2000ms|") && calls[0].contains("|--launch|--|/"));
    assert!(calls[0].ends_with("/bin/wine|my game.exe|"));
    assert!(calls[2].contains(r#"/run[@number="2"]/data/table[@schema="metal-gpu-intervals"]"#));
    assert_eq!(calls.len(), 4, "{calls:#?}");
    assert!(sandbox.path("out/profiler/instruments-1.trace").is_dir());
    assert_public(
        &(sandbox.read("out/profiler/instruments-1.json") + &outcome.stdout + &outcome.stderr),
    );
}

#[test]
fn a_bundle_is_read_as_the_process_that_it_recorded() {
    let sandbox = on_a_mac(125);
    fs::create_dir(sandbox.path("a.trace")).unwrap();
    let stats = run(&sandbox, &["stats", "a.trace/", "--format=json"], "").json();
    assert_eq!(stats["meta"]["process"], "WindowServer");
    assert_eq!(
        run(&sandbox, &["diff", "a.trace", "a.trace"], "").code,
        Some(0)
    );
    run(&sandbox, &["stats", "a.trace", "--pid=1"], "").assert_error(&["a.trace: that process"]);
    run(&sandbox, &["attach", "--instruments", "-o", "a.trace"], "").assert_error(&["exists"]);

    let mut elsewhere = sandbox.command(&["stats", "a.trace"]);
    Outcome::from(elsewhere.env("PATH", "").output().unwrap()).assert_error(&["a.trace", "Xcode"]);
    fs::write(
        sandbox.path("toc.xml"),
        r#"<trace-toc><run number="1"/></trace-toc>"#,
    )
    .unwrap();
    run(&sandbox, &["stats", "a.trace"], "").assert_error(&["Metal System Trace"]);
}

#[test]
fn ctrl_c_saves_the_recording_and_a_second_one_must_wait() {
    let sandbox = on_a_mac(42);
    let (child, _) = start(
        &sandbox,
        &[
            "attach",
            "42",
            "--instruments",
            "-o",
            "a.json",
            "--format=json",
        ],
    );
    let second = run(&sandbox, &["attach", "--instruments"], "");
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(
        Outcome::from(child.wait_with_output().unwrap()).json()["frames"],
        120
    );
    second.assert_error(&["another trace-cli is recording"]);
    assert!(sandbox.read("calls").contains("|--attach|42|") && sandbox.path("a.trace").is_dir());
    assert_eq!(
        run(&sandbox, &["attach", "--instruments"], "").code,
        Some(0)
    );
    assert!(sandbox.read("calls").contains("|--all-processes|"));
}

#[test]
fn a_time_out_stops_xctrace_and_not_the_game() {
    let sandbox = on_a_mac(42);
    let mut game = Command::new("sleep").arg("60").spawn().unwrap();
    let pid = game.id().to_string();
    let (child, xctrace) = start(&sandbox, &["attach", &pid, "--instruments", "--timeout=3"]);
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    let game_ended = game.try_wait().unwrap();
    game.kill().unwrap();
    game.wait().unwrap();
    outcome.assert_error(&["timed out"]);
    assert!(game_ended.is_none() && test_kill_process(xctrace).is_err());
}

#[test]
fn a_failure_is_repeated_without_private_names() {
    let sandbox = on_a_mac(42);
    let complaint =
        r#"echo "denied: /Users/ann/a on Ann's Mac (0A1B2C3D-0000-4000-8000-00AA11BB22CC)""#;
    let failed = run(
        &sandbox,
        &["attach", "42", "--instruments"],
        &format!("{complaint}; exit 1"),
    );
    failed.assert_error(&["saved no recording", "denied: ~/a on this Mac (<uuid>)"]);
    let saved = run(
        &sandbox,
        &["attach", "42", "--instruments"],
        &format!(r#"{complaint}; mkdir "$out"; exit 54"#),
    );
    assert!(
        saved.code == Some(0) && saved.stderr.contains("denied"),
        "{saved:#?}"
    );
    assert_public(&saved.stderr);
}
