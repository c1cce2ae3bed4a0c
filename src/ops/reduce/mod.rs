//! Ops that combine the elements along axes.

// Each module imports only from those above it.
pub(super) mod ddof;
mod norms;
pub(super) mod quantiles;

mod nan_formulas;

mod formulas;

mod table;

mod methods;
mod nan;
mod scan;
