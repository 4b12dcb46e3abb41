use std::fs;

use crate::game::line;
use crate::support::{Outcome, Sandbox};
use crate::{announced, answers};

crate::tests![
    runs_are_balanced_kept_and_compared_as_pairs,
    a_command_that_fails_hangs_or_writes_no_trace_is_named,
    a_commands_own_trace_flag_is_refused,
];

fn ab(sandbox: &Sandbox, a: &str, b: &str, flags: &str) -> Outcome {
    let args = ["ab", a, b].into_iter().chain(flags.split_whitespace());
    sandbox.run(&args.collect::<Vec<_>>())
}

fn runs_are_balanced_kept_and_compared_as_pairs() {
    let sandbox = Sandbox::new();
    let game = line("log=order announce=pid");
    let flags = "--runs 4 --frames 21 --skip 0 --env-a SIDE=A --env-b SIDE=B --env-b WORK_MS=40 \
                 -o runs --format json";
    let diff = ab(&sandbox, &game, &game, flags).json();
    assert_eq!(
        fs::read_to_string(sandbox.path("order")).unwrap(),
        "ABABBAABBA"
    );
    assert_eq!(
        (&diff["method"], &diff["a"]["frames"]),
        (&"pairs".into(), &84.into())
    );
    assert!(
        diff["diff"]["cpu"]["update"]["ratio"].as_f64() > Some(2.),
        "{diff}"
    );
    assert!(!answers(announced(&sandbox.path("pid"))));

    let again = sandbox.run(&["diff", "runs/a", "runs/b", "--paired", "--format", "json"]);
    assert_eq!(again.json(), diff);
    ab(&sandbox, &game, &game, flags).assert_error(&["earlier runs"]);
}

fn a_command_that_fails_hangs_or_writes_no_trace_is_named() {
    let (sandbox, good) = (Sandbox::new(), line("frames=9"));
    let flags = "--runs 2 --frames 30 --skip 0 --timeout 5";
    let cases: [(_, &[_]); 4] = [
        (
            line("frames=3 then=fail"),
            &["the command failed", "7", "the game's own output"],
        ),
        (line("frames=3 then=hang"), &["timed out"]),
        (line("frames=0"), &["--skip"]),
        ("echo untraced".into(), &["wrote no trace", "untraced"]),
    ];
    for (bad, words) in cases {
        ab(&sandbox, &good, &bad, flags).assert_error(&[&["of B"], words].concat());
    }
}

fn a_commands_own_trace_flag_is_refused() {
    let sandbox = Sandbox::new();
    for own in [
        line("--trace frames=5"),
        line("--trace=on"),
        format!("AMORIS_TRACE=0 {}", line("")),
    ] {
        ab(&sandbox, &line(""), &own, "").assert_error(&["command B", "--trace"]);
    }
}
