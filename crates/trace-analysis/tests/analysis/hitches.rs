use serde_json::json;
use trace_analysis::HitchSide::{self, Cpu, Gpu, Os};
use trace_format::names::{arg, event, key};

use crate::support::{MAIN, RENDER, SHAPES, Shape, Sketch, simulate};

#[track_caller]
fn assert_causes(sketch: Sketch, expected: &[(u64, HitchSide, &str)], case: impl std::fmt::Debug) {
    let hitches = sketch.diagnose().hitches;
    let found: Vec<_> = hitches
        .iter()
        .map(|it| (it.frame, it.side, it.cause.as_str()))
        .collect();
    assert_eq!(found, expected, "{case:?}: {hitches:#?}");
}

/// Frames of 10 ms, of which frame 20 takes 40. `draw` gets each one's ID, start and extra time.
fn one_slow_frame(draw: impl Fn(&mut Sketch, u64, f64, f64)) -> Sketch {
    let mut sketch = Sketch::new();
    for id in 0..40 {
        let start = id as f64 * 10. + if id > 20 { 30. } else { 0. };
        draw(&mut sketch, id, start, if id == 20 { 30. } else { 0. });
    }
    sketch
}

#[test]
fn planted_hitches_are_named_once_worst_first_in_every_kind_of_loop() {
    for shape in SHAPES {
        let extra = |id, planted, ms| if id == planted { ms } else { 0. };
        let costs = |id| {
            [
                3. + extra(id, 20, 50.),
                1. + extra(id, 40, 130.),
                5. + extra(id, 60, 90.),
            ]
        };
        let expected = [(40, Cpu, "encode"), (60, Gpu, "draw"), (20, Cpu, "update")];
        assert_causes(simulate(shape, costs), &expected, shape);
        assert_causes(
            simulate(shape, |id| [3. + (id % 3) as f64 * 0.2, 1., 5.]),
            &[],
            shape,
        );
    }
}

#[test]
fn a_hitch_gives_its_figures() {
    let sketch = simulate(Shape::RenderThread, |id| {
        [1., 1., if id == 60 { 45. } else { 5. }]
    });
    let hitch = &sketch.diagnose().hitches[0];
    assert_eq!((hitch.ms, hitch.excess_ms, hitch.usual_ms), (46., 40., 5.));
    assert_eq!(hitch.slow_frames, [60, 61]);
}

#[test]
fn a_missed_vsync_is_the_fault_of_the_span_that_just_missed_it() {
    let sketch = simulate(Shape::Paced(1000. / 60.), |id| {
        [if id == 30 { 17. } else { 13. }, 1., 2.]
    });
    assert_causes(sketch, &[(30, Cpu, "update")], ());
}

#[test]
fn the_innermost_span_is_blamed_and_background_work_is_not() {
    let sketch = one_slow_frame(|sketch, id, at, extra| {
        sketch.frame(id, [at, at + 10. + extra]);
        sketch.span(MAIN, id, "update", [at, at + 9. + extra]);
        sketch.span(MAIN, id, "physics", [at + 1., at + 5. + extra]);
        if id == 19 {
            sketch.span(RENDER, id, "stream level", [at, at + 300.]);
        }
    });
    assert_causes(sketch, &[(20, Cpu, "physics")], ());
}

#[test]
fn an_unmarked_wait_for_a_slow_pass_is_the_passes_fault() {
    let sketch = one_slow_frame(|sketch, id, at, extra| {
        sketch.frame(id, [at, at + 10. + extra]);
        sketch.span(MAIN, id, "render", [at, at + 10. + extra]);
        sketch.gpu(2, id, &[("draw", [at + 2., at + 9. + extra])]);
    });
    assert_causes(sketch, &[(20, Gpu, "draw")], ());
}

#[test]
fn a_wait_keeps_the_blame_unless_passes_together_explain_it() {
    for (share, cause) in [(0., "wait idle"), (0.25, "c")] {
        let sketch = one_slow_frame(|sketch, id, at, extra| {
            let (submitted, end, step) =
                (at + 1. + extra * 0.2, at + 10. + extra, 2. + extra * share);
            sketch.frame(id, [at, end]);
            sketch.span(MAIN, id, event::SUBMIT, [at, submitted]);
            sketch.wait(MAIN, id, "wait idle", [submitted, end]);
            let edge = |place: f64| end - place * step - if place > 0. { step * 0.1 } else { 0. };
            let pass = |name, place| (name, [edge(place + 1.), edge(place)]);
            sketch.gpu(2, id, &[pass("a", 2.), pass("b", 1.), pass("c", 0.)]);
        });
        assert_causes(sketch, &[(20, Gpu, cause)], share);
    }
}

#[test]
fn time_inside_or_between_frames_that_no_span_covers_is_named() {
    for inside in [0., 1.] {
        let sketch = one_slow_frame(|sketch, id, at, extra| {
            sketch.frame(id, [at, at + 9. + extra * inside]);
            sketch.span(MAIN, id, "update", [at, at + 8.]);
        });
        assert_causes(sketch, &[(20, Cpu, "outside any span")], inside);
    }
}

#[test]
fn a_starved_thread_is_the_fault_of_the_os_however_that_was_recorded() {
    for (taken, expected) in [(30., None), (5., Some((Cpu, "update")))] {
        for recorded in [event::PREEMPTED, arg::PREEMPTED_MS, arg::OFF_CPU_MS] {
            let sketch = one_slow_frame(|sketch, id, at, extra| {
                let taken = if extra > 0. { taken } else { 0. };
                sketch
                    .frame(id, [at, at + 10. + extra])
                    .arg(recorded, taken);
                sketch.span(MAIN, id, "update", [at, at + 10. + extra]);
                if recorded == event::PREEMPTED {
                    sketch.sched(MAIN, recorded, [at + 1., at + 1. + taken]);
                }
            });
            let os = if recorded == arg::OFF_CPU_MS {
                "off CPU"
            } else {
                "preempted"
            };
            let (side, cause) = expected.unwrap_or((Os, os));
            assert_causes(sketch, &[(20, side, cause)], (taken, recorded));
        }
    }
}

#[test]
fn a_dumps_triggers_are_explained_even_when_they_are_not_spikes() {
    let mut sketch = simulate(Shape::Serial, |id| [if id == 10 { 5. } else { 3. }, 1., 6.]);
    let trigger = |frame, reason| json!({"frame": frame, "reason": reason, "ms": 0});
    sketch.0.meta(
        key::TRIGGERS,
        json!([
            trigger(10, "cpu"),
            trigger(50, "gpu"),
            trigger(70, "request")
        ]),
    );
    assert_causes(sketch, &[(10, Cpu, "update"), (50, Gpu, "draw")], ());
}

#[test]
fn a_frame_that_a_debugger_captured_is_no_hitch() {
    let sketch = one_slow_frame(|sketch, id, at, extra| {
        sketch
            .frame(id, [at, at + 10. + extra])
            .arg(arg::CAPTURED, extra > 0.);
    });
    assert_causes(sketch, &[], ());
}

#[test]
fn a_preemption_names_the_span_that_was_open() {
    for recorded in [event::PREEMPTED, arg::PREEMPTED_MS] {
        let sketch = one_slow_frame(|sketch, id, at, extra| {
            sketch
                .frame(id, [at, at + 10. + extra])
                .arg(recorded, extra);
            sketch.span(MAIN, id, "update", [at, at + 9. + extra]);
            sketch.span(MAIN, id, "physics", [at + 1., at + 3. + extra]);
            if recorded == event::PREEMPTED {
                sketch.sched(MAIN, recorded, [at + 2., at + 2. + extra]);
            }
        });
        let hitch = &sketch.diagnose().hitches[0];
        assert!(
            hitch.side == Os && hitch.summary.contains("`physics`"),
            "{hitch:?}"
        );
    }
}
