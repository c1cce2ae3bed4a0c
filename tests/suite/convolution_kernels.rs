//! Each kernel of convolution, against its definition.
