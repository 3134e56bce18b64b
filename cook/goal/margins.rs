//! The margins between what a cook proves in memory and what its file promises.

/// The share of the tolerance that the proofs in memory may use. The rest is for rounding to f32.
pub const PROVEN_SHARE: f64 = 0.999;
/// The share of a recorded error that the proof may use. The rest lets an audit finish its own.
const RECORDED_SHARE: f64 = 0.99;
/// No error is recorded under this share of the diagonal, which is a thousand times the rounding of f32.
pub const LEAST_ERROR_SHARE: f64 = 1e-4;

/// Whether a bound that holds against one budget holds against a lower one.
#[derive(Clone, Copy, PartialEq)]
pub enum Reproof {
    Needless,
    /// What counts depends on the budget, as a ball's reach does, so only one that was tried may be returned.
    Needed,
}

/// A budget that a collider is proven to hold, that is little over its error or `least`, and that reads well.
///
/// `bound` measures the collider against a budget, and `expected` is a guess at its error.
pub fn least_budget(
    bound: &dyn Fn(f64) -> Option<f64>,
    expected: f64,
    least: f64,
    reproof: Reproof,
) -> Option<f64> {
    let least = rounded_up(least);
    let mut budget = rounded_up(1.08 * expected).max(least);
    let mut has_risen = false;
    // A bound is good to a hundredth of its budget, so one far under that is found again. A budget that is itself returned must be
    // nearer still.
    let (loose, next) = if reproof == Reproof::Needed { (1.07, 1.04) } else { (3.0, 1.2) };
    loop {
        let needed = bound(budget)? / RECORDED_SHARE;
        let is_loose = needed < budget / loose && budget > least && !has_risen;
        if needed > budget {
            has_risen = true;
            budget = rounded_up(1.03 * needed);
        } else if is_loose {
            budget = rounded_up(next * needed).max(least);
        } else {
            return Some(if reproof == Reproof::Needed {
                budget
            } else {
                rounded_up(needed).max(least)
            });
        }
    }
}

/// To the three figures that are printed. A length that has no more stays as it is.
pub fn rounded_up(length: f64) -> f64 {
    let decimals = 2.0 - libm::log10(length.max(1e-12)).floor();
    let steps = libm::pow(10.0, decimals);
    (length * steps - 1e-4).ceil() / steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_is_just_over_the_error_whatever_the_guess() {
        for guess in [0.0, 0.001, 0.0123, 5.0] {
            let bound = |budget: f64| Some(0.01226 + 0.002 * budget);
            let budget = least_budget(&bound, guess, 1e-4, Reproof::Needless).unwrap();
            assert!([0.0124, 0.0125].contains(&budget), "{budget}");
        }
        assert_eq!([0.0125, 0.012501, 999.1].map(rounded_up), [0.0125, 0.0126, 1000.0]);
    }
}
