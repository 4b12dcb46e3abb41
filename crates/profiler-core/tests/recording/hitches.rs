use std::ops::RangeInclusive;

use profiler_core::{dump, frame, span, suspend_hitches};

use crate::support::{Bench, Trace, eventually, frame_of, sleep_ms};

/// Far above anything that a busy machine adds to a quick frame.
const HITCH: &str = "hitch=400ms";

fn frame_taking(millis: u64) -> u64 {
    let frame = frame();
    span!("update");
    sleep_ms(millis);
    frame.id().get()
}

fn quick_frames(count: usize) {
    (0..count).for_each(|_| _ = frame_taking(0));
}

fn assert_holds(trace: &Trace, frames: RangeInclusive<u64>) {
    assert_eq!(trace.frames_of("frame"), frames.clone().collect::<Vec<_>>());
    assert_eq!(trace.frames_of("update"), frames.collect::<Vec<_>>());
}

#[test]
fn a_slow_frame_is_dumped_with_its_neighbours_and_the_recorder_arms_again() {
    let bench = Bench::new();
    let session = bench.start(&format!("{HITCH},before=5,after=3"));
    quick_frames(20);
    let first = frame_taking(450);
    quick_frames(1);
    let shared = frame_taking(420);
    eventually(|| {
        (
            quick_frames(1),
            bench.path("t-1.json").exists().then_some(()),
        )
            .1
    });
    quick_frames(20);
    let second = frame_taking(450);
    quick_frames(10);
    session.finish().unwrap();

    assert_eq!(
        bench.files(),
        ["t-1.json", "t-2.json"].map(|name| bench.path(name))
    );
    let trace = Trace::open(&bench.path("t-1.json"));
    assert_holds(&trace, first - 5..=shared + 3);
    assert_eq!(trace.frames_of("hitch"), [first, shared]);
    assert!(trace.meta["triggers"][0]["ms"].as_f64() >= Some(450.0));
    let trace = Trace::open(&bench.path("t-2.json"));
    assert_holds(&trace, second - 5..=second + 3);

    let times = &trace.meta["frame_times"];
    assert_eq!(times["count"], second + 10 - (first - 20), "the whole run");
    let buckets = times["buckets"].as_array().unwrap().iter();
    assert_eq!(
        times["count"],
        buckets.map(|it| it[1].as_u64().unwrap()).sum::<u64>()
    );
    assert!(times["median_ms"].as_f64() < Some(400.0) && times["max_ms"].as_f64() >= Some(450.0));
}

#[test]
fn the_worst_dumps_are_kept_and_suspended_frames_and_older_files_are_left_alone() {
    let bench = Bench::new();
    std::fs::write(bench.path("t-1.json"), "an earlier run's").unwrap();
    let session = bench.start(&format!("{HITCH},before=1,after=1,dumps=1"));
    let slow = |millis| (frame_taking(millis), quick_frames(5)).0;
    let loading = suspend_hitches();
    slow(1_200);
    drop(loading);
    quick_frames(1);
    let [_, worst, _] = [410, 900, 410].map(slow);
    session.finish().unwrap();

    let [earlier, kept] = &bench.files()[..] else {
        panic!("{:?}", bench.files())
    };
    assert_eq!(std::fs::read(earlier).unwrap(), b"an earlier run's");
    assert_eq!(frame_of(Trace::open(kept).one("hitch")), worst);
}

#[test]
fn code_can_ask_for_a_dump() {
    let bench = Bench::new();
    let _session = bench.start("hitch=100s,before=4,after=2");
    quick_frames(9);
    let asked_in = frame_taking(0);
    let capture = dump();
    let path = eventually(|| (quick_frames(1), capture.result()).1).unwrap();
    let trace = Trace::open(&path);
    assert_holds(&trace, asked_in - 4..=asked_in + 2);
    assert_eq!(trace.one("hitch")["args"]["reason"], "request");
}

#[test]
fn a_ring_too_small_for_before_dumps_whole_frames_and_says_so() {
    let bench = Bench::new();
    let session = bench.start("hitch=100s,before=1000,after=0,buffer=4MiB");
    for _ in 0..600 {
        let _frame = frame();
        (0..200).for_each(|_| drop(profiler_core::open_span!("work")));
        sleep_ms(1);
    }
    dump();
    let trace = Trace::open(&session.finish().unwrap().unwrap());
    let frames = trace.named("frame").len();
    assert!((10..600).contains(&frames), "{frames}");
    let dropped = trace.meta["events_dropped"].as_u64().unwrap() as usize;
    assert!(trace.named("work").len() + dropped >= 200 * frames);
    assert!(trace.meta["notes"][0].as_str().unwrap().contains("buffer="));
}

#[test]
fn a_full_ring_keeps_frames_on_both_sides_of_a_hitch_though_a_thread_stays_in_an_old_frame() {
    let bench = Bench::new();
    let session = bench.start(&format!("{HITCH},before=1000,after=1000,buffer=4MiB"));
    let (release, released) = std::sync::mpsc::channel::<()>();
    let old = frame().id();
    let job = std::thread::spawn(move || drop((old.enter(), released.recv())));
    let busy_frames = |count| {
        for _ in 0..count {
            frame_taking(1);
            (0..200).for_each(|_| drop(profiler_core::open_span!("work")));
        }
    };
    busy_frames(300);
    let slow = frame_taking(450);
    busy_frames(400);
    drop(release);
    job.join().unwrap();
    let frames = Trace::open(&session.finish().unwrap().unwrap()).frames_of("frame");
    assert!(
        frames[0] + 20 < slow && slow + 20 < frames[frames.len() - 1],
        "{frames:?}"
    );
}

#[test]
fn a_dump_is_written_though_no_more_frames_come_and_refused_while_they_are_skipped() {
    let bench = Bench::new();
    let _session = bench.start("hitch=100s,skip=2,after=0");
    quick_frames(1);
    let too_early = dump();
    quick_frames(4);
    assert!(too_early.wait().unwrap_err().to_string().contains("skip="));
    let _frame = frame();
    span!("hung");
    assert_eq!(
        Trace::open(&dump().wait().unwrap()).one("hung")["args"]["unfinished"],
        true
    );
}
