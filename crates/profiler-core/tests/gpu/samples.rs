//! Drivers that return wrong timestamps. `finish` fails if one of those is reported.

use profiler_core::device::GpuSpanKind;
use profiler_core::gpu::Role;
use trace_format::spec::{Clock, Readback};

use crate::sim::{BadRead, Faults, Game, MS, SECOND, US, Work};

fn early(fault: BadRead, share: f64) -> Faults {
    Faults {
        early_read: Some((fault, share)),
        ..Faults::default()
    }
}

#[test]
fn a_sound_driver_loses_nothing_and_resolves_in_the_same_submission() {
    let mut game = Game::new(Faults::default());
    let submits = game.gpu.with(|world| world.submits);
    let report = game.play(300).finish();
    assert_eq!((report.whole, report.passes, report.invalid), (300, 900, 0));
    assert_eq!(
        game.gpu
            .with(|world| (world.early_resolves, world.submits - submits)),
        (300, 300)
    );
    assert!(!report.info.deferred_readback && report.info.notes.is_empty());
    assert_eq!(report.info.resolution_ns.map(f64::round), Some(32.0));
}

#[test]
fn metal_is_never_resolved_before_its_samples_complete() {
    for in_flight in [0, 2] {
        let mut game = Game::new(Faults {
            needs_deferral: true,
            ..early(BadRead::Zeros, 0.96)
        });
        game.in_flight = in_flight;
        let submits = game.gpu.with(|world| world.submits);
        game.play(100);
        assert_eq!(
            game.gpu
                .with(|world| (world.early_resolves, world.submits - submits)),
            (0, 100)
        );
        let report = game.finish();
        assert_eq!((report.whole, report.info.deferred_readback), (100, true));
    }
}

#[test]
fn a_driver_that_only_returns_zero_has_every_frame_missing() {
    let report = Game::new(Faults {
        any_read: Some((BadRead::Zeros, 1.0, 0)),
        ..Faults::default()
    })
    .play(50)
    .finish();
    assert_eq!((report.whole, report.passes, report.invalid), (0, 0, 150));
}

#[test]
fn a_slots_previous_contents_are_not_the_new_frames() {
    for fault in [BadRead::Stale, BadRead::StaleEnds] {
        for clock in [Clock::Driver, Clock::Bracket, Clock::Off] {
            let mut game = Game::new(Faults {
                clock,
                readback: Readback::Immediate,
                ..Faults::default()
            });
            game.in_flight = 2;
            // Once round the ring, so that every slot holds a real value.
            game.play(700);
            game.gpu
                .with(|world| world.faults.early_read = Some((fault, 0.3)));
            let report = game.play(200).finish();
            assert!(
                (810..870).contains(&report.whole),
                "{fault:?} {clock:?} {}",
                report.whole
            );
            assert_eq!(report.invalid as usize, 2700 - report.passes);
            assert!(!report.info.deferred_readback && report.notes("try readback=deferred"));
        }
    }
}

#[test]
fn one_wrong_early_read_switches_to_deferred() {
    for fault in [
        BadRead::Zeros,
        BadRead::Stale,
        BadRead::StaleEnds,
        BadRead::OneLate,
    ] {
        for in_flight in [0, 2] {
            let mut game = Game::new(Faults::default());
            game.in_flight = in_flight;
            game.play(20);
            game.gpu
                .with(|world| world.faults.early_read = Some((fault, 0.1)));
            let report = game.play(280).finish();
            assert!(
                (292..300).contains(&report.whole),
                "{fault:?} {}",
                report.whole
            );
            assert!(report.info.deferred_readback && report.notes("switched to deferred"));
        }
    }
}

#[test]
fn an_m5_that_repeats_a_tenth_of_its_frames_has_just_those_left_out() {
    let faults = Faults {
        readback: Readback::Immediate,
        ..early(BadRead::OneLate, 0.1)
    };
    let report = Game::new(faults).play(300).finish();
    assert!((255..285).contains(&report.whole), "{}", report.whole);
}

#[test]
fn a_radeon_780m_is_right_by_default_and_flagged_when_forced() {
    let radeon = Faults {
        needs_deferral: true,
        true_period: 10.0,
        stated_period: 10.0,
        step: 4,
        drift_ppm: 1850.0,
        ..early(BadRead::OneLate, 419.0 / 600.0)
    };
    for clock in [Clock::Driver, Clock::Bracket] {
        let report = Game::new(Faults {
            clock,
            ..radeon.clone()
        })
        .play(600)
        .finish();
        assert_eq!(report.whole, 600);
        assert!(
            (report.info.drift_ppm.unwrap() - 1850.0).abs() < 20.0,
            "{:?}",
            report.info
        );
        assert!(
            report.uncertainty
                < if clock == Clock::Driver {
                    5 * US
                } else {
                    60 * US
                },
            "{}",
            report.uncertainty
        );

        let forced = Faults {
            clock,
            readback: Readback::Immediate,
            ..radeon.clone()
        };
        let report = Game::new(forced).play(600).finish();
        assert!((150..215).contains(&report.whole), "{}", report.whole);
    }
}

#[test]
fn a_stream_that_is_always_one_frame_late_is_not_taken_for_a_clock_offset() {
    for clock in [Clock::Auto, Clock::Bracket] {
        let late = Faults {
            clock,
            readback: Readback::Immediate,
            ..early(BadRead::OneLate, 1.0)
        };
        assert_eq!(Game::new(late).play(300).finish().passes, 0);

        let from_midway = Some((BadRead::OneLate, 1.0, SECOND));
        let report = Game::new(Faults {
            clock,
            any_read: from_midway,
            ..Faults::default()
        })
        .play(300)
        .finish();
        assert!((80..105).contains(&report.whole), "{}", report.whole);

        let mut game = Game::new(Faults {
            clock,
            ..early(BadRead::OneLate, 1.0)
        });
        game.in_flight = 2;
        assert!(game.play(300).finish().whole >= 297);
    }
}

#[test]
fn an_empty_pass_is_counted_and_its_neighbours_stay() {
    let mut game = Game::new(Faults {
        needs_deferral: true,
        ..Faults::default()
    });
    // The second time round the ring, its slots hold old values instead of zeros.
    for _ in 0..1000 {
        game.frame_of([Work::Empty, Work::Lasts(MS), Work::Lasts(MS)]);
    }
    let report = game.finish();
    assert_eq!(
        (report.passes, report.invalid, report.whole),
        (2000, 1000, 0)
    );
}

#[test]
fn trailing_zeros_make_a_frame_partial() {
    let any_read = Some((BadRead::TrailingZeros, 0.5, 0));
    let report = Game::new(Faults {
        needs_deferral: true,
        any_read,
        ..Faults::default()
    })
    .play(200)
    .finish();
    assert!((80..120).contains(&report.whole), "{}", report.whole);
    assert!(report.frames.iter().all(|frame| !frame.spans.is_empty()));
}

#[test]
fn identical_timestamps_do_not_read_as_free() {
    let report = Game::new(Faults {
        identical: true,
        needs_deferral: true,
        ..Faults::default()
    })
    .play(20)
    .finish();
    assert_eq!((report.passes, report.invalid), (0, 60));
    assert!(report.notes("one and the same timestamp"));
}

#[test]
fn reversed_and_impossible_samples_are_counted_not_clamped() {
    for clock in [Clock::Driver, Clock::Bracket, Clock::Off] {
        let mut game = Game::new(Faults {
            clock,
            ..Faults::default()
        });
        let first = Faults::default().first_ticks;
        for bad in [
            Work::Reversed,
            Work::EndsAs(u64::MAX),
            Work::EndsAs(first + 3_600_000_000_000),
        ] {
            game.play(10)
                .frame_of([Work::Lasts(MS), bad, Work::Lasts(MS)]);
            game.idle_until(game.now() + 100 * MS);
        }
        let report = game.play(10).finish();
        assert_eq!(
            (report.whole, report.invalid, report.passes),
            (40, 3, 126),
            "{clock:?}"
        );
    }
}

#[test]
fn overlapping_passes_keep_their_overlap() {
    let mut game = Game::new(Faults {
        overlap: 2.0 / 3.0,
        ..Faults::default()
    });
    game.frame_of([Work::Lasts(6 * MS); 2]);
    let spans = &game.finish().frames[0].spans;
    let ms = |time: trace_format::Nanos| (time - spans[0].start).as_millis().round();
    let times: Vec<_> = spans
        .iter()
        .map(|span| [ms(span.start), ms(span.end)])
        .collect();
    assert_eq!(times, [[0.0, 6.0], [2.0, 8.0]]);
}

#[test]
fn a_coarse_clock_keeps_zero_lengths_and_reports_its_step() {
    for clock in [Clock::Driver, Clock::Bracket] {
        let mut game = Game::new(Faults {
            clock,
            step: 65_536,
            ..Faults::default()
        });
        for _ in 0..200 {
            game.frame_of([Work::Lasts(9 * US); 3]);
        }
        let report = game.finish();
        assert_eq!(report.whole, 200, "{clock:?}");
        assert!(
            report
                .frames
                .iter()
                .flat_map(|frame| &frame.spans)
                .any(|span| span.start == span.end)
        );
        assert!((report.info.resolution_ns.unwrap() - 65_536.0).abs() < 20.0);
    }
}

#[test]
fn with_only_pass_timestamps_a_scope_covers_its_passes() {
    let mut game = Game::new(Faults::default());
    let mut encoder = game.encoder();
    game.pass(&mut encoder, "before", Work::Lasts(MS));
    let scope = game
        .reserve(&mut encoder, "shadows", Role::AroundPasses)
        .unwrap();
    game.pass(&mut encoder, "near", Work::Lasts(MS));
    game.pass(&mut encoder, "far", Work::Lasts(MS));
    game.timer.close_scope(scope);
    let empty = game
        .reserve(&mut encoder, "copies", Role::AroundPasses)
        .unwrap();
    game.timer.close_scope(empty);
    game.pass(&mut encoder, "after", Work::Lasts(MS));
    game.submit([encoder]);
    let report = game.finish();
    let [_, scope, near, far, _] = &report.frames[0].spans[..] else {
        panic!("{report:?}")
    };
    assert_eq!(
        (scope.kind, scope.start, scope.end),
        (GpuSpanKind::Scope, near.start, far.end)
    );
    assert_eq!(report.invalid, 0);
}
