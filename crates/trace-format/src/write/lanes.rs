//! Spreads overlapping slices over lanes, because Perfetto drops a slice that partly overlaps
//! another on its track.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Nanos;

/// Lanes that are searched in order. Later ones sit in a heap, so that placing stays fast.
const SEARCHED: usize = 32;

/// Gives each slice the first lane on which it overlaps nothing.
///
/// Slices may come in any order; sorted by start, longest first, they take the fewest lanes.
#[derive(Debug, Default)]
pub struct Lanes {
    searched: Vec<Lane>,
    rest: BinaryHeap<Reverse<(Nanos, usize)>>,
}

#[derive(Debug)]
struct Lane {
    last_start: Nanos,
    /// The ends of the last slice and of those around it, outermost first.
    ends: Vec<Nanos>,
}

impl Lanes {
    /// The lane, from 0, for a slice that must stand alone.
    pub fn place(&mut self, start: Nanos, end: Nanos) -> usize {
        self.first_fit(start, end, false)
    }

    /// The lane, from 0, for a slice that may lie inside another.
    pub fn place_nested(&mut self, start: Nanos, end: Nanos) -> usize {
        self.first_fit(start, end, true)
    }

    fn first_fit(&mut self, start: Nanos, end: Nanos, may_nest: bool) -> usize {
        for (index, lane) in self.searched.iter_mut().enumerate() {
            // Ends are sorted from latest to earliest, so those still open form a prefix.
            let open = lane.ends.partition_point(|&other| other > start);
            let fits = open == 0 || (may_nest && end <= lane.ends[open - 1]);
            if fits && start >= lane.last_start {
                lane.ends.truncate(open);
                lane.ends.push(end);
                lane.last_start = start;
                return index;
            }
        }
        let mut index = self.searched.len() + self.rest.len();
        if index < SEARCHED {
            self.searched.push(Lane {
                last_start: start,
                ends: vec![end],
            });
            return index;
        }
        if let Some(&Reverse((free_from, lane))) = self.rest.peek()
            && free_from <= start
        {
            self.rest.pop();
            index = lane;
        }
        self.rest.push(Reverse((end, index)));
        index
    }
}
