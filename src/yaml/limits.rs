//! The limits on reading and writing.

/// The most that one YAML text may hold once its aliases are expanded.
pub const MAX_BYTES: usize = 64 << 20;

/// The deepest that mappings and lists may nest.
pub const MAX_DEPTH: usize = 500;

/// The most memory that the trees from one reader may take. Text made of tiny mappings grows 170-fold.
pub(super) const MAX_MEMORY: usize = 512 << 20;

/// The most memory that the values files of one reader may take, apart from their text. A render copies values several
/// times over.
pub const MAX_VALUES_MEMORY: usize = 64 << 20;

/// The API server takes no more for all annotations of an object together.
pub(super) const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// The most memory that an annotation may take once its aliases are expanded. It is read and copied outside of any budget.
pub(super) const MAX_ANNOTATION_MEMORY: usize = 4 << 20;

/// Indentation makes text grow with its depth, so the output has a bound of its own: that of a whole render.
pub(super) const MAX_OUTPUT: usize = 128 << 20;
