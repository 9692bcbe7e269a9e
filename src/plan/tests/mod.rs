//! The plan's tests. [`rules`] has its rules case by case, and [`model`] tries them in combination.

mod fixtures;
mod model;
mod retries;
mod rules;
