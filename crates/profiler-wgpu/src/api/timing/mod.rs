//! Connects the API to `profiler_core`'s timer, once a session asks for one.

mod describe;
mod driver;
mod native;
mod probe;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use profiler_core::device;
use profiler_core::gpu::{Role, Ticket, Timer};

#[cfg(target_vendor = "apple")]
pub(super) use driver::poll;
pub(super) use native::open_with_clock;

use self::driver::WgpuDriver;
use super::super::pin_identity;
use super::pass::Stamp;
use super::scope::{End, Pass};
use super::wgpu::{self, CommandBuffer, CommandEncoder};

pub(super) struct Timing {
    id: u64,
    /// Empty while tracing is off.
    armed: OnceLock<Armed>,
    device: wgpu::Device,
    queue: wgpu::Queue,
}

struct Armed {
    timer: Timer<WgpuDriver>,
    inside_encoders: bool,
    inside_passes: bool,
}

impl Timing {
    pub(super) fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let timing = Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            armed: OnceLock::new(),
            device: device.clone(),
            queue: queue.clone(),
        };
        if device::ENABLED && device::options().is_some() {
            timing.arm(true);
        }
        timing
    }

    pub(super) fn id(&self) -> u64 {
        self.id
    }

    #[cold]
    fn arm(&self, may_block: bool) -> &Armed {
        self.armed.get_or_init(|| {
            let (described, quirks) = describe::describe(&self.device, &self.queue, may_block);
            if let Some(reason) = &described.untimed {
                device::warn(format_args!("GPU passes are not timed: {reason}"));
            }
            let timed = described.untimed.is_none();
            let driver = WgpuDriver::new(&self.device, &self.queue, timed && may_block);
            let timer = Timer::new(driver, described, may_block);
            device::register(timer.source());
            let has = |feature| !quirks.passes_only && self.device.features().contains(feature);
            Armed {
                timer,
                inside_encoders: has(wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS),
                inside_passes: has(wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES),
            }
        })
    }

    /// The timer and this thread's frame, if that frame is recorded. A session that began after
    /// the profiler was made arms it here, without the calibration that would block the frame.
    #[inline]
    fn recording(&self) -> Option<(&Armed, u64)> {
        let frame = device::ENABLED.then(device::recorded_frame)??;
        Some((self.armed.get().unwrap_or_else(|| self.arm(false)), frame))
    }

    /// The timer, if queries are on their way back.
    #[inline]
    fn busy(&self) -> Option<&Timer<WgpuDriver>> {
        let timer = &device::ENABLED.then(|| self.armed.get())??.timer;
        timer.is_busy().then_some(timer)
    }

    #[inline]
    fn reserve(
        &self,
        encoder: &mut CommandEncoder,
        name: &str,
        role: impl FnOnce(&Armed) -> Role,
    ) -> Option<(&Armed, Ticket)> {
        match self.recording() {
            Some((armed, frame)) => {
                Some((armed, armed.reserve(encoder, frame, name, role(armed))?))
            }
            None => {
                // The last frames of a capture come back during the frames after it.
                self.busy()?.carry_resolves(encoder);
                None
            }
        }
    }

    #[inline]
    pub(super) fn pass(&self, encoder: &mut CommandEncoder, name: &str) -> Option<Stamp<'_>> {
        let (armed, ticket) = self.reserve(encoder, name, |_| Role::Pass)?;
        armed.stamp(ticket)
    }

    pub(super) fn scope_on_encoder(
        &self,
        encoder: &mut CommandEncoder,
        name: &str,
    ) -> Option<End<'_>> {
        let role = |armed: &Armed| {
            if armed.inside_encoders {
                Role::Scope
            } else {
                Role::AroundPasses
            }
        };
        let (armed, ticket) = self.reserve(encoder, name, role)?;
        Some(
            armed
                .stamp(ticket)
                .map_or(End::Passes(ticket), End::Timestamp),
        )
    }

    pub(super) fn scope_in_pass(
        &self,
        pass: &dyn Pass,
        parent: Option<Ticket>,
        name: &str,
    ) -> Option<Stamp<'_>> {
        let (armed, frame) = self.recording().filter(|(armed, _)| armed.inside_passes)?;
        let ticket = match parent {
            Some(parent) => armed.timer.reserve_inside(parent, name),
            None => {
                let mut hasher = DefaultHasher::new();
                pass.hash(&mut hasher);
                armed.timer.reserve(
                    hasher.finish(),
                    frame,
                    name,
                    Role::InsidePass(None),
                    |signal| {
                        pass.on_done(Box::new(move || signal.fire(device::now())));
                    },
                )
            }
        };
        armed.stamp(ticket?)
    }

    pub(super) fn close_scope(&self, ticket: Ticket) {
        if let Some(armed) = self.armed.get() {
            armed.timer.close_scope(ticket);
        }
    }

    /// The timer, if a submit may hold timed passes: the caller may encode them as it submits.
    #[inline]
    fn for_submit(&self) -> Option<&Timer<WgpuDriver>> {
        let recording = || self.recording().map(|(armed, _)| &armed.timer);
        self.busy()
            .or_else(|| recording().filter(|timer| timer.is_timed()))
    }

    #[inline]
    pub(super) fn submit<R>(
        &self,
        span: Option<u64>,
        submit: impl FnOnce(Option<CommandBuffer>) -> R,
    ) -> R {
        match self.for_submit() {
            Some(timer) => timer.submit(span, submit),
            None => submit(None),
        }
    }

    #[inline]
    pub(super) fn submit_with<R>(&self, span: Option<u64>, submit: impl FnOnce() -> R) -> R {
        match self.for_submit() {
            Some(timer) => timer.submit_with(span, submit),
            None => submit(),
        }
    }
}

impl Armed {
    fn reserve(
        &self,
        encoder: &mut CommandEncoder,
        frame: u64,
        name: &str,
        role: Role,
    ) -> Option<Ticket> {
        let mut hasher = DefaultHasher::new();
        encoder.hash(&mut hasher);
        let mut is_new = false;
        let ticket = self
            .timer
            .reserve(hasher.finish(), frame, name, role, |signal| {
                is_new = true;
                // Fields drop in order, so the identity outlives the signal even if it never fires.
                let held = (signal, pin_identity(encoder));
                encoder.on_submitted_work_done(move || {
                    let held = held;
                    held.0.fire(device::now());
                });
            });
        if is_new || ticket.is_none() {
            self.timer.carry_resolves(encoder);
        }
        ticket
    }

    fn stamp(&self, ticket: Ticket) -> Option<Stamp<'_>> {
        let query = ticket.query?;
        Some(Stamp {
            ticket,
            set: self.timer.driver().query_set(query.set)?,
            begin: query.begin,
        })
    }
}
