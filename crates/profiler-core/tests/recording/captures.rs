use profiler_core::{Error, Session, frame, span};

use crate::support::{Bench, Trace, eventually};

fn step() -> u64 {
    let frame = frame();
    span!("update");
    frame.id().get()
}

#[test]
fn code_starts_stops_and_repeats_captures_while_the_game_runs_on() {
    let bench = Bench::new();
    let session = Session::armed();
    let out = format!("out='{}'", bench.path("{backend}/c-{n}.json.gz").display());

    let first = session.capture(&format!("frames=4,skip=1,{out}")).unwrap();
    let ids: Vec<_> = (0..6).map(|_| step()).collect();
    let path = eventually(|| first.result().or_else(|| (step(), None).1)).unwrap();
    assert_eq!(path, bench.path("cpu/c-1.json.gz"));
    assert_eq!(Trace::open(&path).frames_of("update"), ids[1..5]);

    let second = session
        .capture(&format!("frames=all,skip=0,{out}"))
        .unwrap();
    let ids = [step(), step()];
    second.stop();
    step();
    let path = second.wait().unwrap();
    assert_eq!(path, bench.path("cpu/c-2.json.gz"));
    assert_eq!(Trace::open(&path).frames_of("update"), ids);
    assert_eq!(session.finish().unwrap(), Some(path));
}

#[test]
fn a_binding_from_one_capture_does_not_leak_into_the_next() {
    let bench = Bench::new();
    let session = bench.start("");
    let entered = frame().id().enter();
    drop(session);
    drop(entered);
    let session = bench.start("");
    let id = step();
    assert_eq!(
        Trace::open(&session.finish().unwrap().unwrap()).frames_of("update"),
        [id]
    );
}

#[test]
fn mistakes_are_errors_that_name_the_cause() {
    let bench = Bench::new();
    let message = |result: Result<Session, Error>| result.unwrap_err().to_string();
    assert!(message(Session::start("frames=x")).contains("frames=x"));
    std::fs::write(bench.path("file"), "").unwrap();
    let unwritable = format!("out='{}'", bench.path("file/t.json").display());
    assert!(message(Session::start(&unwritable)).contains("cannot write"));
    assert_eq!(Session::start("off").unwrap().finish().unwrap(), None);

    let session = bench.start("");
    assert!(message(Session::start(&bench.spec(""))).contains("another session"));
    assert!(matches!(
        session.capture("hitch=3ms"),
        Err(Error::Spec { .. })
    ));
    let failed = session.capture(&unwritable).unwrap().wait();
    assert!(matches!(failed, Err(Error::Write { .. })));
    assert!(
        profiler_core::dump()
            .wait()
            .unwrap_err()
            .to_string()
            .contains("hitch=")
    );
    assert!(session.finish().is_err());
    assert_eq!(bench.files(), [bench.path("file"), bench.path("t.json")]);
}

#[test]
fn a_run_that_records_nothing_leaves_the_earlier_trace() {
    let bench = Bench::new();
    let run = |spec| {
        let session = bench.start(spec);
        let id = step();
        (id, session.finish())
    };
    let (first, written) = run("");
    let path = written.unwrap().unwrap();

    let error = run("skip=1000").1.unwrap_err().to_string();
    assert!(error.contains("still the earlier trace"), "{error}");
    assert_eq!(Trace::open(&path).frames_of("update"), [first]);
    assert_eq!(bench.files(), std::slice::from_ref(&path));

    let (third, _) = run("");
    assert_eq!(Trace::open(&path).frames_of("update"), [third]);
}
