//! How a reading fails.

/// Why something could not be read, in words for the person who asked. Nothing retries it, so it needs no reason.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
