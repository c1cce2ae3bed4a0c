//! Ops that combine the elements along axes.

mod formulas;
mod methods;
mod scan;
