/// What a wait is for, going by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Awaited {
    /// The swapchain, which blocks for vsync and for a slow GPU alike.
    Display,
    /// A frame limiter.
    Clock,
    Gpu,
    Other,
}

const WORDS: [(Awaited, &[&str]); 3] = [
    (
        Awaited::Clock,
        &[
            "sleep", "limit", "pacing", "pacer", "throttle", "vsync", "vblank",
        ],
    ),
    (
        Awaited::Display,
        &["acquire", "present", "swap", "drawable", "prepare_windows"],
    ),
    (
        Awaited::Gpu,
        &["wait idle", "wait_idle", "gpu", "fence", "poll"],
    ),
];

impl Awaited {
    pub(super) fn by(name: &str) -> Self {
        let name = name.to_lowercase();
        let known = WORDS
            .iter()
            .find(|(_, words)| words.iter().any(|word| name.contains(word)));
        known.map_or(Self::Other, |known| known.0)
    }

    pub(super) fn paces(self) -> bool {
        matches!(self, Self::Display | Self::Clock)
    }
}
