//! Devices that hang, callbacks that never come, and encoders that are never submitted.

use profiler_core::gpu::SetBudget;

use crate::sim::{Faults, Game, MS, SECOND, Submit, US, Work};

#[test]
fn a_device_that_never_completes_costs_bounded_waits() {
    let mut game = Game::new(Faults {
        hangs_at: -1,
        ..Faults::default()
    });
    assert!(game.now() < SECOND);
    game.play(10);
    let ending = game.now();
    let report = game.finish();
    assert!(game.now() - ending < SECOND + MS);
    assert_eq!((report.frames.len(), report.whole), (10, 0));
}

#[test]
fn stalled_readback_keeps_query_sets_few_and_counts_the_drops() {
    let budget = Box::leak(Box::new(SetBudget::new()));
    let mut game = Game::with_budget(
        Faults {
            hangs_at: 100 * MS,
            ..Faults::default()
        },
        budget,
    );
    for _ in 0..1000 {
        game.frame_of([Work::Lasts(US); 40]);
    }
    let report = game.finish();
    assert!(report.frames.iter().filter(|frame| frame.dropped).count() > 300);

    let mut sets = game.gpu.with(|world| world.sets);
    for index in 0..40 {
        let mut another = Game::with_budget(Faults::default(), budget);
        let report = another.play(2).finish();
        assert_eq!(report.whole, if index < 4 { 2 } else { 0 });
        sets += another.gpu.with(|world| world.sets);
    }
    assert_eq!(sets, SetBudget::LIMIT);
}

#[test]
fn five_thousand_passes_in_a_frame_are_all_timed() {
    let mut game = Game::new(Faults {
        needs_deferral: true,
        ..Faults::default()
    });
    game.in_flight = 1;
    for _ in 0..6 {
        game.frame_of([Work::Lasts(2 * US); 5000]);
    }
    assert_eq!(game.finish().passes, 30_000);
}

#[test]
fn a_dropped_encoder_leaves_no_pass_and_returns_its_queries() {
    for needs_deferral in [false, true] {
        let mut game = Game::new(Faults {
            needs_deferral,
            ..Faults::default()
        });
        for _ in 0..100 {
            let mut dropped = game.encoder();
            for index in 0..100 {
                game.pass(&mut dropped, &format!("phantom {index}"), Work::Lasts(MS));
            }
            game.play(1);
        }
        let report = game.finish();
        assert_eq!((report.whole, report.passes), (100, 300));
        assert_eq!(game.gpu.with(|world| world.sets), 1);
    }
}

#[test]
fn an_encoder_that_is_held_too_long_disturbs_no_other_frame() {
    let mut game = Game::new(Faults::default());
    let mut held = game.encoder();
    game.pass(&mut held, "held", Work::Lasts(MS));
    game.play(1000);
    game.submit([held]);
    let report = game.play(100).finish();
    assert!(report.frames[0].missing && report.whole == 1099);
}

#[test]
fn maps_that_fail_or_never_return_cost_only_their_own_frames() {
    for (maps_lost, maps_failed, at_least) in [(0.1, 0.0, 1750), (0.0, 0.3, 1900)] {
        let mut game = Game::new(Faults::default());
        game.gpu.with(|world| {
            (world.faults.maps_lost, world.faults.maps_failed) = (maps_lost, maps_failed)
        });
        let report = game.play(2000).finish();
        assert!((at_least..2000).contains(&report.whole), "{}", report.whole);
    }
}

#[test]
fn completions_that_are_never_reported_cost_only_their_own_frames() {
    let report = Game::new(Faults {
        signals_lost: 0.05,
        ..Faults::default()
    })
    .play(1000)
    .finish();
    assert!((920..980).contains(&report.whole), "{}", report.whole);
}

#[test]
fn callbacks_may_run_inside_the_submit() {
    for submit in [Submit::Ours, Submit::Wrapped, Submit::Unseen] {
        let mut game = Game::new(Faults {
            inline: true,
            ..Faults::default()
        });
        game.submit = submit;
        assert_eq!(game.play(50).finish().whole, 50);
    }
}

#[test]
fn dropping_the_timer_first_still_delivers_the_last_frames() {
    let mut game = Game::new(Faults {
        needs_deferral: true,
        ..Faults::default()
    });
    game.in_flight = 3;
    game.play(10);
    let Game {
        timer,
        source,
        mut collected,
        ..
    } = game;
    drop(timer);
    assert!(!source.is_finished());
    source.collect(0, 0, &mut collected);
    assert!(collected.len() == 10 && collected.iter().all(|frame| frame.spans.len() == 3));
    assert!(source.is_finished());
}

#[test]
fn a_panic_counts_pending_frames_without_touching_the_device() {
    let mut game = Game::new(Faults::default());
    game.in_flight = 2;
    game.cpu_time = 0;
    game.play(10);
    let Game {
        timer,
        source,
        mut collected,
        gpu,
        ..
    } = game;
    let polls = gpu.with(|world| world.polls);
    let unwound = std::panic::catch_unwind(std::panic::AssertUnwindSafe(move || {
        let _timer = timer;
        std::panic::resume_unwind(Box::new(()));
    }));
    assert!(unwound.is_err());
    assert_eq!(gpu.with(|world| world.polls), polls);
    source.collect(0, 0, &mut collected);
    let missing: Vec<_> = collected
        .iter()
        .filter(|frame| frame.missing)
        .map(|frame| frame.frame)
        .collect();
    assert_eq!((collected.len(), missing), (10, vec![8, 9]));
}
