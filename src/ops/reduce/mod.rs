//! Ops that combine the elements along axes.

pub(super) mod ddof;
mod formulas;
mod methods;
mod scan;
