//! Decides which dumps stay on disk.

use trace_format::Nanos;

/// A dump on disk, or a candidate.
pub(super) struct Kept<T> {
    /// Its slowest frame.
    pub(super) worst: Nanos,
    /// Dumps from one unbroken stretch of slow frames share this number.
    pub(super) episode: u64,
    pub(super) file: T,
}

pub(super) enum Verdict<T> {
    Add,
    Replace(T),
    Skip,
}

pub(super) struct Keeper<T> {
    most: u64,
    kept: Vec<Kept<T>>,
}

impl<T> Keeper<T> {
    pub(super) fn new(most: u64) -> Self {
        let kept = Vec::new();
        Self { most, kept }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &T> {
        self.kept.iter().map(|kept| &kept.file)
    }

    /// When there is no room, the mildest dump goes. One whose episode has another goes first, so
    /// that a long loading screen ends up holding one place, not all of them.
    pub(super) fn judge(&mut self, candidate: Kept<T>) -> Verdict<T> {
        self.kept.push(candidate);
        if self.kept.len() as u64 <= self.most {
            return Verdict::Add;
        }
        let rank = |&index: &usize| {
            let dump = &self.kept[index];
            let siblings = self
                .kept
                .iter()
                .filter(|other| other.episode == dump.episode);
            (siblings.count() == 1, dump.worst)
        };
        // Newest first, so that a tie costs no writing.
        let newest = self.kept.len() - 1;
        let leaving = (0..=newest).rev().min_by_key(rank).unwrap_or(newest);
        let file = self.kept.remove(leaving).file;
        if leaving == newest {
            Verdict::Skip
        } else {
            Verdict::Replace(file)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn survivors(most: u64, dumps: &[(u64, i64)]) -> Vec<i64> {
        let mut keeper = Keeper::new(most);
        for &(episode, file) in dumps {
            let worst = Nanos::from_millis(file);
            keeper.judge(Kept {
                worst,
                episode,
                file,
            });
        }
        keeper.files().copied().collect()
    }

    #[test]
    fn the_worst_are_kept() {
        assert_eq!(
            survivors(2, &[(1, 40), (2, 90), (3, 35), (4, 60)]),
            [90, 60]
        );
    }

    #[test]
    fn a_loading_screen_gives_way_to_milder_hitches_after_it() {
        let dumps = [(1, 300), (1, 500), (1, 400), (1, 350), (2, 40), (3, 50)];
        assert_eq!(survivors(3, &dumps), [500, 40, 50]);
    }
}
