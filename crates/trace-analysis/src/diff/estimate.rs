//! Means with their uncertainty, and the t-intervals that follow from them.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// An estimate, its variance, and the degrees of freedom with which that variance is known.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub(super) value: f64,
    pub(super) variance: f64,
    pub(super) freedom: f64,
}

impl Estimate {
    /// The mean of independent values. It takes two to tell their noise.
    pub(super) fn mean(values: &[f64]) -> Option<Self> {
        let n = values.len() as f64;
        let value = mean(values);
        let squares: f64 = values.iter().map(|it| (it - value).powi(2)).sum();
        (values.len() > 1).then(|| Self {
            value,
            variance: squares / (n - 1.0) / n,
            freedom: n - 1.0,
        })
    }

    /// The mean of `b` less that of `a`. A side with one value is taken to be as noisy as the other.
    pub(super) fn between(a: &[f64], b: &[f64]) -> Option<Self> {
        let (known, n) = match (Self::mean(a), Self::mean(b)) {
            (Some(a), Some(b)) => return Some(b.less(a)),
            (a_mean, b_mean) => (a_mean.or(b_mean)?, a.len().max(b.len()) as f64),
        };
        Some(Self {
            value: mean(b) - mean(a),
            variance: known.variance * (n + 1.0),
            freedom: known.freedom,
        })
    }

    /// How far a least-squares line through three or more values rises from the first to the last.
    pub(super) fn trend(values: &[f64]) -> Self {
        let (last, level) = ((values.len() - 1) as f64, mean(values));
        let points = || {
            (0..)
                .zip(values)
                .map(|(x, y)| (f64::from(x) / last - 0.5, y - level))
        };
        let spread: f64 = points().map(|(x, _)| x * x).sum();
        let value = points().map(|(x, y)| x * y).sum::<f64>() / spread;
        let residue: f64 = points().map(|(x, y)| (y - value * x).powi(2)).sum();
        Self {
            value,
            variance: residue / (last - 1.0) / spread,
            freedom: last - 1.0,
        }
    }

    /// The difference of two independent estimates, with Welch's degrees of freedom.
    pub(super) fn less(self, other: Self) -> Self {
        let variance = self.variance + other.variance;
        let term = |it: Self| (it.variance / variance).powi(2) / it.freedom;
        Self {
            value: self.value - other.value,
            variance,
            freedom: if variance > 0.0 {
                1.0 / (term(self) + term(other))
            } else {
                self.freedom + other.freedom
            },
        }
    }

    /// Half the width of the interval that misses the truth with probability `error`.
    pub(super) fn half_width(self, error: f64) -> f64 {
        let t = StudentsT::new(0.0, 1.0, self.freedom);
        t.map_or(f64::INFINITY, |t| t.inverse_cdf(1.0 - error / 2.0)) * self.variance.sqrt()
    }

    /// The runs a side, from `runs` up, at which four intervals in five would stay within
    /// `distance` of the estimate; at most `most`.
    pub(super) fn runs_to_resolve(
        self,
        distance: f64,
        error: f64,
        runs: usize,
        most: usize,
    ) -> usize {
        const FOUR_IN_FIVE: f64 = 0.84;
        let counts = std::iter::successors(Some(runs + 1), |&n| Some(n + 1 + n / 10));
        let suffices = |&n: &usize| {
            let growth = n as f64 / runs as f64;
            let then = Self {
                variance: self.variance / growth,
                freedom: self.freedom * growth,
                ..self
            };
            then.half_width(error) + FOUR_IN_FIVE * then.variance.sqrt() < distance
        };
        let found = counts.take_while(|&n| n < most).find(suffices);
        found.unwrap_or(most)
    }
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_noise_gives_the_textbook_interval() {
        // Standard error 1 and 8 degrees of freedom, for which the t-tables give 2.306.
        let estimate = Estimate::between(&[1., 2., 3., 4., 5.], &[3., 4., 5., 6., 7.]).unwrap();
        assert_eq!(estimate.value, 2.0);
        assert!((estimate.half_width(0.05) - 2.306).abs() < 1e-3);
    }
}
