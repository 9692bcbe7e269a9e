//! The plan's tests. [`rules`] and [`input_rules`] have its rules case by case, and [`model`] tries them in combination.

mod backoffs;
mod changesets;
mod fixtures;
mod input_rules;
mod model;
mod rules;
mod world;
