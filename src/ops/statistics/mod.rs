//! Statistics that are more than one reduction: weighted means, covariances and histograms.

pub(super) mod average;
mod covariance;
mod histogram;
