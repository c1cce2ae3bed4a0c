mod api;
mod ops;
mod rules;
