//! Judges what limits the frame rate. The first rule that applies decides.

use super::load::{Load, Wait};
use super::refresh::{refresh_rate, suits_a_display};
use super::waits::Awaited;
use crate::words::ms;
use crate::{Bound, Limit};

/// A processor that is busy for this share of the interval sets the pace.
pub(super) const SATURATED: f64 = 0.9;
/// In a serial loop, the side that takes this many times as long as the other is the limit.
const DOMINANT: f64 = 1.25;
/// A smaller share of the interval decides nothing.
const NOTABLE: f64 = 0.05;

const MARK_WAITS: &str =
    "Put `span!` around the frame's work, and `wait!` around acquire, present and sleeps.";

/// A limit, and the sentences that follow its opening words.
type Finding = (Limit, String);

pub(super) fn without_figures(why: &str) -> Bound {
    Bound {
        verdict: Limit::Unknown,
        summary: format!("{}: {why}.", opening(Limit::Unknown)),
        interval_ms: None,
        cpu_work_ms: None,
        gpu_active_ms: None,
        serial: false,
        headroom_ms: None,
    }
}

pub(super) fn opening(limit: Limit) -> &'static str {
    match limit {
        Limit::Cpu => "The CPU limits the frame rate",
        Limit::Gpu => "The GPU limits the frame rate",
        Limit::Present => "Presentation limits the frame rate",
        Limit::Balanced => "The CPU and the GPU limit the frame rate about equally",
        Limit::Unknown => "What limits the frame rate is unknown",
    }
}

impl Load<'_> {
    pub(super) fn bound(&self) -> Bound {
        let (verdict, reasons) = (self.vsync())
            .or_else(|| self.saturated_gpu())
            .or_else(|| self.saturated_cpu())
            .or_else(|| self.serial_loop())
            .unwrap_or_else(|| self.neither_busy());
        Bound {
            verdict,
            summary: format!("{}: {reasons}{}", opening(verdict), self.slow_submit()),
            interval_ms: Some(self.interval),
            cpu_work_ms: Some(self.cpu_work),
            gpu_active_ms: self.gpu_passes,
            serial: self.serial_parts().is_some(),
            headroom_ms: (verdict == Limit::Present).then(|| self.headroom()),
        }
    }

    fn slow_submit(&self) -> String {
        if self.submit <= self.cpu_work / 2.0 || self.share(self.submit) < NOTABLE {
            return String::new();
        }
        format!(
            " Most of the CPU's work is `submit` ({}), which may be blocking in the driver, \
             waiting for the GPU or the display.",
            ms(self.submit)
        )
    }

    /// At a display's own rate, even a little waiting for it means that it sets the pace.
    fn vsync(&self) -> Option<Finding> {
        self.refresh_rate()?;
        let wait = self.waits.iter().find(|wait| wait.awaited.paces())?;
        (self.share(wait.ms.min(self.headroom())) >= NOTABLE).then(|| self.paced(&waiting(wait)))
    }

    fn saturated_gpu(&self) -> Option<Finding> {
        let (active, span) = (self.share(self.gpu_active?), self.share(self.gpu_span?));
        let cpu_is_busy = self.share(self.cpu_work) >= SATURATED;
        // Copies and other untimed work fill the span between passes.
        let fills_span = span >= SATURATED && active >= 0.5 && !cpu_is_busy;
        if active < SATURATED && !fills_span {
            return None;
        }
        let doubt = self.doubt_about_cpu_work().filter(|_| cpu_is_busy);
        let serial = self.serial_parts().and(self.serial).map(|it| it.wait.name);
        let (limit, rest) = match (doubt, serial) {
            (Some(doubt), _) => (Limit::Gpu, format!(", but {doubt}, so it probably waits.")),
            _ if cpu_is_busy => (
                Limit::Balanced,
                ". Both must get faster to raise it.".into(),
            ),
            (_, Some(wait)) => (
                Limit::Gpu,
                format!(". The loop is serial: `{wait}` ends each frame."),
            ),
            (_, None) => (Limit::Gpu, ".".into()),
        };
        Some((limit, self.figures() + &rest))
    }

    fn saturated_cpu(&self) -> Option<Finding> {
        if self.share(self.cpu_work) < SATURATED {
            return None;
        }
        let figures = self.figures();
        if let Some(doubt) = self.doubt_about_cpu_work() {
            return Some((
                Limit::Unknown,
                format!("{figures}, but {doubt}. {MARK_WAITS}"),
            ));
        }
        let caveat = if self.unspanned > self.cpu_work / 2.0 {
            let unspanned = ms(self.unspanned);
            format!(" No span covers {unspanned} of it; add spans to see where that goes.")
        } else if self.waits.is_empty() && self.unmarked_sleep.is_none() {
            " No wait is marked, so any span that blocks counts as work.".into()
        } else {
            String::new()
        };
        Some((Limit::Cpu, format!("{figures}.{caveat}")))
    }

    /// Why `CPU work` may be waiting that nobody marked.
    fn doubt_about_cpu_work(&self) -> Option<String> {
        let most = |part: f64| (part > self.cpu_work / 2.0).then(|| ms(part));
        Some(match self.unmarked_sleep {
            Some(sleep) => format!("the thread sleeps for {} of that", most(sleep)?),
            None if !self.waits.is_empty() => return None,
            None => format!(
                "no span covers {} of that and no wait is marked",
                most(self.unspanned)?
            ),
        })
    }

    fn serial_loop(&self) -> Option<Finding> {
        (self.share(self.serial?.turn) >= 0.85).then(|| self.slower_side())?
    }

    /// Which side of a serial loop takes longer.
    fn slower_side(&self) -> Option<Finding> {
        let (work, gpu) = self.serial_parts()?;
        let limit = larger_side(work, gpu);
        let passes = match self.gpu_active {
            Some(active) => format!("which is active for {}{}", ms(active), self.gpu_measure()),
            None => "whose passes were not timed".into(),
        };
        // `CPU work` is the busiest thread's, which need not be this one.
        let worker = match work < 0.9 * self.cpu_work {
            true => "one thread",
            false => "the CPU",
        };
        let (interval, work, waits) = (ms(self.interval), ms(work), waiting(&self.serial?.wait));
        let reasons = format!(
            "the loop is serial. In a frame of {interval}, {worker} works for {work} and then \
             {waits} for the GPU, {passes}. Time saved on either side shortens the frame."
        );
        Some((limit, reasons))
    }

    /// Neither processor fills the interval, so the question is what the rest of it is.
    fn neither_busy(&self) -> Finding {
        let figures = self.figures();
        let is_serial = |wait: &Wait| {
            self.serial_parts()
                .and(self.serial)
                .is_some_and(|it| it.wait.name == wait.name)
        };
        let waits =
            || (self.waits.iter()).filter(|it| self.share(it.ms) >= NOTABLE && !is_serial(it));
        let longest = waits()
            .find(|it| it.awaited != Awaited::Other)
            .or(waits().next());
        let wait = longest.filter(|wait| wait.ms >= self.between_frames);
        let takes_turns = self.share(self.any_thread_works) >= SATURATED;
        if takes_turns && wait.is_none_or(|wait| wait.awaited == Awaited::Other) {
            if let Some(finding) = self.slower_side() {
                return finding;
            }
            let works = ms(self.any_thread_works);
            let turns = "on the busiest thread, but threads take turns";
            return (
                Limit::Cpu,
                format!("{figures} {turns}, and one or another works for {works}."),
            );
        }
        let Some(wait) = wait else {
            return self.unmarked_rest();
        };
        let waits = waiting(wait);
        // The compositor and the swapchain's own copy take some of a GPU that looks nearly full.
        let gpu_is_near =
            self.gpu_active.is_some_and(|it| self.share(it) >= 0.8) && self.serial.is_none();
        match wait.awaited {
            Awaited::Clock => self.paced(&waits),
            awaited if awaited == Awaited::Gpu || gpu_is_near => {
                (Limit::Gpu, format!("{figures} and {waits}."))
            }
            _ if self.refresh_rate().is_some() => self.paced(&waits),
            _ if self.gpu_active.is_some() && self.keeps_time() => self.paced(&waits),
            _ if self.gpu_active.is_some() => self.unpaced(&waits),
            _ => {
                let reasons = format!(
                    "{figures} and {waits}, which could be for vsync or for the GPU. Time the \
                     GPU's passes with `profiler_wgpu::GpuProfiler`."
                );
                (Limit::Unknown, reasons)
            }
        }
    }

    /// Whether a display or a limiter could be setting the intervals. A limiter evens them out,
    /// though on a busy machine its thread wakes late.
    fn keeps_time(&self) -> bool {
        let steady = (self.interval * 0.02).max(self.headroom() * 0.1);
        let under_vsync = suits_a_display(self.interval) && self.share(self.jitter) <= 0.1;
        under_vsync || self.jitter <= steady
    }

    /// A wait fills the rest of the frame but sets no pace, so the larger side is the best lead.
    fn unpaced(&self, waits: &str) -> Finding {
        let overlapped = (self.cpu_work, self.gpu_active.unwrap_or(0.0));
        let (cpu, gpu) = self.serial_parts().unwrap_or(overlapped);
        let (limit, advice) = match larger_side(cpu, gpu) {
            _ if self.share(cpu.max(gpu)) < 1.0 / 3.0 => (
                Limit::Unknown,
                " Time any GPU work that has no pass or scope, and record with `sched=on` to see \
                 whether other programs take the time.",
            ),
            limit => (limit, ""),
        };
        let reasons = format!(
            "{} and {waits}. The frames are too uneven for vsync or a limiter, so that wait may \
             be for the GPU, the compositor or a busy machine.{advice}",
            self.figures()
        );
        (limit, reasons)
    }

    fn unmarked_rest(&self) -> Finding {
        let between = self.between_frames.max(0.0);
        let rest = format!("spends {} between frames", ms(between));
        let sleeps = self
            .unmarked_sleep
            .is_some_and(|sleep| sleep > between / 2.0);
        if self.share(between) >= NOTABLE && (sleeps || self.refresh_rate().is_some()) {
            return self.paced(&rest);
        }
        let reasons = format!(
            "{} and {rest}, and the rest could be work or sleep. Keep the `frame()` guard alive \
             for the whole loop. {MARK_WAITS}",
            self.figures()
        );
        (Limit::Unknown, reasons)
    }

    fn paced(&self, rest: &str) -> Finding {
        let rate = self.refresh_rate().unwrap_or(1000.0 / self.interval);
        let (figures, headroom) = (self.figures(), ms(self.headroom()));
        let place = match self.gpu_active {
            Some(_) => "",
            None => " on the CPU; the GPU was not timed",
        };
        let reasons = format!(
            "{figures} and {rest}, as with vsync or a limiter at {rate:.0} Hz. The headroom is \
             {headroom}{place}."
        );
        (Limit::Present, reasons)
    }

    /// The CPU's and the GPU's part of a serial loop. Under vsync, a frame's GPU work may end with
    /// its `present` by chance.
    fn serial_parts(&self) -> Option<(f64, f64)> {
        let is_chance = |wait: Wait| wait.awaited != Awaited::Gpu && self.refresh_rate().is_some();
        let serial = self.serial.filter(|serial| !is_chance(serial.wait))?;
        // Some of the GPU's work may overlap the CPU's, but no more than the frame has room for.
        let active = self
            .gpu_active
            .unwrap_or(0.0)
            .min(self.interval - serial.work);
        Some((serial.work, serial.wait.ms.max(active)))
    }

    fn headroom(&self) -> f64 {
        let serial = self
            .serial_parts()
            .and(self.serial)
            .map_or(0.0, |it| it.turn);
        let busy = serial
            .max(self.cpu_work)
            .max(self.gpu_active.unwrap_or(0.0));
        (self.interval - busy).max(0.0)
    }

    fn figures(&self) -> String {
        let gpu = self
            .gpu_active
            .map(|it| format!("the GPU is active for {}{}; ", ms(it), self.gpu_measure()));
        let (interval, work, gpu) = (
            ms(self.interval),
            ms(self.cpu_work),
            gpu.unwrap_or_default(),
        );
        format!("in a frame of {interval}, {gpu}the CPU works for {work}")
    }

    fn gpu_measure(&self) -> &'static str {
        self.gpu_scopes.map_or("", |_| ", going by its scopes")
    }

    fn refresh_rate(&self) -> Option<f64> {
        refresh_rate(self.interval)
    }

    fn share(&self, ms: f64) -> f64 {
        ms / self.interval
    }
}

fn larger_side(cpu: f64, gpu: f64) -> Limit {
    match (gpu > cpu * DOMINANT, cpu > gpu * DOMINANT) {
        (true, _) => Limit::Gpu,
        (_, true) => Limit::Cpu,
        _ => Limit::Balanced,
    }
}

fn waiting(wait: &Wait) -> String {
    format!("waits {} in `{}`", ms(wait.ms), wait.name)
}
