//! The grammar, the tree with byte spans, and the formatter.
