//! The latest frames of a game's stream, in bounded memory.
//!
//! Events are kept as the lines that the game wrote, grouped by frame, so that the ordinary reader
//! can make a trace of them and a frame is only ever forgotten whole.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use trace_format::names::{category, event};

const MOST_FRAMES: usize = 3_600;
pub(super) const MOST_BYTES: usize = 32 << 20;
/// Names of lanes and processes outlive frames, so they have a limit of their own.
const MOST_NAMES: usize = 8_192;
/// A render thread may still be at work on this many frames after they have ended.
const FRAMES_IN_FLIGHT: u64 = 2;
/// Frames are shown without their GPU data once none has come for this long.
const GPU_PATIENCE: Duration = Duration::from_secs(3);

/// What must be known of an event to file it.
#[derive(Deserialize)]
struct Heading<'a> {
    ph: &'a str,
    name: std::borrow::Cow<'a, str>,
    cat: Option<&'a str>,
    pid: u32,
    tid: Option<u32>,
    #[serde(default)]
    args: Args,
}

#[derive(Default, Deserialize)]
struct Args {
    frame: Option<u64>,
}

#[derive(Default)]
pub(super) struct Window {
    /// The latest of each kind of metadata event, by its name, pid and tid.
    names: BTreeMap<(String, u32, Option<u32>), Vec<u8>>,
    /// Shared with snapshots, and copied only if a late event joins a frame that one holds.
    frames: BTreeMap<u64, Arc<Vec<u8>>>,
    bytes: usize,
    /// Events of earlier frames come too late.
    first_wanted: u64,
    last_ended: Option<u64>,
    last_on_gpu: Option<(u64, Instant)>,
}

impl Window {
    /// Files one line of the stream. Lines that are not events, such as its first, are passed over.
    pub(super) fn push(&mut self, line: &[u8]) {
        let line = line.trim_ascii_end();
        let line = line.strip_suffix(b",").unwrap_or(line);
        let Ok(heading) = serde_json::from_slice::<Heading<'_>>(line) else {
            return;
        };
        let is_info = heading.cat == Some(category::PROFILER) && heading.name == event::TRACE_INFO;
        if heading.ph == "M" || is_info {
            let key = (heading.name.into_owned(), heading.pid, heading.tid);
            if self.names.len() < MOST_NAMES || self.names.contains_key(&key) {
                self.names.insert(key, [b",\n", line].concat());
            }
            return;
        }
        // Counters and context switches name no frame, and go with the one that ended last.
        let frame = (heading.args.frame)
            .or(self.last_ended)
            .unwrap_or(self.first_wanted);
        match heading.cat {
            Some(category::FRAME) => self.last_ended = self.last_ended.max(Some(frame)),
            Some(category::GPU_FRAME) => {
                let last = self.last_on_gpu.map_or(frame, |(last, _)| last.max(frame));
                self.last_on_gpu = Some((last, Instant::now()));
            }
            _ => {}
        }
        if frame >= self.first_wanted {
            let lines = Arc::make_mut(self.frames.entry(frame).or_default());
            lines.extend_from_slice(b",\n");
            lines.extend_from_slice(line);
            self.bytes += line.len() + 2;
            self.forget_oldest();
        }
    }

    fn forget_oldest(&mut self) {
        while (self.frames.len() > MOST_FRAMES || self.bytes > MOST_BYTES)
            && let Some((frame, lines)) = self.frames.pop_first()
        {
            self.bytes -= lines.len();
            // Before any frame has ended, the key is a stand-in and must not shut out a real frame.
            if self.last_ended.is_some() {
                self.first_wanted = frame.saturating_add(1);
            }
        }
    }

    /// The frames whose events have all come; once the stream has `ended`, every frame.
    pub(super) fn snapshot(&self, ended: bool) -> Snapshot {
        let on_cpu = (self.last_ended).and_then(|last| last.checked_sub(FRAMES_IN_FLIGHT));
        let last = match self.last_on_gpu {
            _ if ended => Some(u64::MAX),
            Some((on_gpu, at)) if at.elapsed() < GPU_PATIENCE => on_cpu.min(Some(on_gpu)),
            _ => on_cpu,
        };
        let names = Arc::new(self.names.values().flatten().copied().collect());
        let frames = last.into_iter().flat_map(|last| self.frames.range(..=last));
        let frames = frames.map(|(_, lines)| Arc::clone(lines));
        Snapshot([names].into_iter().chain(frames).collect())
    }
}

/// The window at one moment. Each of its events follows a comma.
#[derive(Clone)]
pub(super) struct Snapshot(Vec<Arc<Vec<u8>>>);

impl Snapshot {
    /// Its events as the text of a trace.
    pub(super) fn text(&self) -> Vec<u8> {
        let start = b"{\"traceEvents\":[";
        let parts = self.0.iter().map(|lines| lines.as_slice());
        let mut text = [&start[..]]
            .into_iter()
            .chain(parts)
            .chain([&b"\n]}"[..]])
            .collect::<Vec<_>>()
            .concat();
        if text[start.len()] == b',' {
            text[start.len()] = b' ';
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn push(window: &mut Window, cat: &str, name: &str, args: Value) {
        let line = json!({"ph": "X", "cat": cat, "name": name, "pid": 1, "tid": 1, "args": args});
        window.push(format!("{line},\n").as_bytes());
    }

    fn frames(window: &Window, ended: bool) -> Vec<u64> {
        let trace: Value = serde_json::from_slice(&window.snapshot(ended).text()).unwrap();
        let events = trace["traceEvents"].as_array().unwrap().iter();
        let mut frames: Vec<_> = events
            .filter_map(|each| each["args"]["frame"].as_u64())
            .collect();
        frames.dedup();
        frames
    }

    #[test]
    fn only_the_latest_frames_are_kept_and_a_late_event_does_not_bring_one_back() {
        let mut window = Window::default();
        for frame in 0..5_000 {
            push(
                &mut window,
                category::FRAME,
                "frame",
                json!({ "frame": frame }),
            );
        }
        push(&mut window, category::CPU, "late", json!({ "frame": 7 }));
        assert_eq!(frames(&window, true), Vec::from_iter(1_400..5_000));
    }

    #[test]
    fn memory_is_bounded_with_large_frames_and_with_none() {
        let text = "x".repeat(1 << 20);
        for has_frames in [true, false] {
            let mut window = Window::default();
            for frame in 0..40 {
                match has_frames {
                    true => push(
                        &mut window,
                        category::FRAME,
                        &text,
                        json!({ "frame": frame }),
                    ),
                    false => push(&mut window, category::CPU, &text, json!({})),
                }
                let held: usize = window.frames.values().map(|lines| lines.len()).sum();
                assert!(held <= MOST_BYTES);
            }
            push(
                &mut window,
                category::FRAME,
                "frame",
                json!({ "frame": 40 }),
            );
            assert_eq!(frames(&window, true).last(), Some(&40));
        }
    }

    #[test]
    fn a_frame_is_shown_once_its_gpu_data_has_come() {
        let mut window = Window::default();
        assert!(frames(&window, false).is_empty());
        for frame in 0..10 {
            push(
                &mut window,
                category::FRAME,
                "frame",
                json!({ "frame": frame }),
            );
        }
        assert_eq!(frames(&window, false), Vec::from_iter(0..8));
        push(
            &mut window,
            category::GPU_FRAME,
            "GPU frame",
            json!({ "frame": 3 }),
        );
        assert_eq!(frames(&window, false), [0, 1, 2, 3]);
        assert_eq!(frames(&window, true).len(), 10);
    }
}
