//! Percentiles.

/// The value whose rank is nearest to `share` of the way from the least to the greatest; zero of no
/// values. Reorders them.
pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let rank = (share * last as f64).round() as usize;
    let (_, value, _) = values.select_nth_unstable_by(rank, f64::total_cmp);
    *value
}
