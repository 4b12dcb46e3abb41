//! Keeps the snapshots that pages are showing, and no others.

use std::collections::VecDeque;

use super::window::Snapshot;

/// Each open page needs two: the one that it shows, and the one on its way there.
const MOST: usize = 6;

#[derive(Default)]
pub(super) struct Snapshots {
    /// Least recently used first.
    kept: VecDeque<Kept>,
    last_id: u64,
}

struct Kept {
    id: u64,
    /// What the page was showing when it asked for this one.
    follows: u64,
    snapshot: Snapshot,
}

impl Snapshots {
    /// Keeps a snapshot for the page that is showing `on_show`, which is 0 at first, and returns
    /// its ID. That page can no longer want any other, so its others are let go.
    pub(super) fn add(&mut self, snapshot: Snapshot, on_show: u64) -> u64 {
        if let Some(before) = self.touch(on_show).map(|kept| kept.follows) {
            self.kept
                .retain(|kept| kept.id != before && kept.follows != on_show);
        }
        if self.kept.len() == MOST {
            self.kept.pop_front();
        }
        self.last_id += 1;
        let (id, follows) = (self.last_id, on_show);
        self.kept.push_back(Kept {
            id,
            follows,
            snapshot,
        });
        id
    }

    pub(super) fn get(&mut self, id: u64) -> Option<Snapshot> {
        self.touch(id).map(|kept| kept.snapshot.clone())
    }

    fn touch(&mut self, id: u64) -> Option<&Kept> {
        let index = self.kept.iter().position(|kept| kept.id == id)?;
        let kept = self.kept.remove(index)?;
        self.kept.push_back(kept);
        self.kept.back()
    }
}

#[cfg(test)]
mod tests {
    use super::super::window::Window;
    use super::*;

    #[test]
    fn a_paused_page_keeps_its_snapshot_while_another_runs_on() {
        let snapshot = || Window::default().snapshot(true);
        let mut snapshots = Snapshots::default();
        let paused = snapshots.add(snapshot(), 0);
        (0..1_000).fold(0, |on_show, _| snapshots.add(snapshot(), on_show));
        assert!(snapshots.get(paused).is_some());
        assert_eq!(snapshots.kept.len(), 3);
        for _reload in 0..100 {
            snapshots.add(snapshot(), 0);
        }
        assert_eq!(snapshots.kept.len(), MOST);
    }
}
