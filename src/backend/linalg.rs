//! The factorisations, and the ops that are built on them.

/// An op on each matrix of a batch.
///
/// Its operands are matrices with the same leading axes and one dtype: `f32`, `f64` or complex. They may be empty. The
/// first is `a`, and a second is the right-hand side `b`. Its results are contiguous matrices of that same dtype, also
/// where their values are real or whole. A vector is one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinalgOp {
    /// The operand is in double precision.
    Det,
    /// Gives `[sign, ln_abs]`.
    Slogdet,
    Inv,
    Solve,
    /// Gives `[factors, order]`: `U` with the unit triangle `L` beneath it, and the row of `a` that each of their rows is.
    Lu,
    /// Takes `[factors, b, order]`.
    SolveLu,
    SolveTriangular(Triangular),
    Cholesky,
    /// `a` is the lower factor.
    SolveCholesky,
    /// Gives `[q, r]`.
    Qr(Form),
    Power(i128),
    Exp,
    /// Gives `[values, vectors]`, or the values alone.
    #[cfg(feature = "linalg")]
    Eigh(Vectors),
    /// As `Eigh`. The operand is complex, in double precision.
    #[cfg(feature = "linalg")]
    Eig(Vectors),
    /// Gives `[s, u, vt]`, or with no form `s` alone.
    #[cfg(feature = "linalg")]
    Svd(Option<Form>),
    /// Singular values up to this fraction of the largest count as zero.
    #[cfg(feature = "linalg")]
    Pinv(f64),
    /// With a cut-off as in `Pinv`.
    #[cfg(feature = "linalg")]
    Lstsq(f64),
}

/// The part of a square matrix that is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Triangular {
    Lower,
    Upper,
    /// Its diagonal counts as ones.
    UnitLower,
    UnitUpper,
}

impl Triangular {
    #[inline(always)]
    pub(crate) fn is_lower(self) -> bool {
        matches!(self, Self::Lower | Self::UnitLower)
    }

    #[inline(always)]
    pub(crate) fn is_unit(self) -> bool {
        matches!(self, Self::UnitLower | Self::UnitUpper)
    }
}

/// Whether an orthogonal factor has only as many vectors as the shorter side of the matrix, or is square.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Thin,
    Full,
}

impl Form {
    /// The vectors of the factor on a side of length `side`.
    #[inline(always)]
    pub(crate) fn vectors(self, side: usize, other_side: usize) -> usize {
        if self == Self::Full { side } else { side.min(other_side) }
    }
}

#[cfg(feature = "linalg")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vectors {
    With,
    Without,
}

/// The rows and columns of `a`, and the columns of `b`.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) width: usize,
}

/// The part of a result that belongs to one matrix.
#[derive(Clone, Copy)]
pub enum Extent {
    Number,
    Vector(usize),
    Matrix(usize, usize),
}

impl Extent {
    pub(crate) fn as_matrix(self) -> [usize; 2] {
        match self {
            Self::Number => [1, 1],
            Self::Vector(len) => [1, len],
            Self::Matrix(rows, columns) => [rows, columns],
        }
    }

    pub(crate) fn rank(self) -> usize {
        match self {
            Self::Number => 0,
            Self::Vector(_) => 1,
            Self::Matrix(..) => 2,
        }
    }
}

impl LinalgOp {
    pub(crate) fn results(self, Sizes { rows: m, columns: n, width }: Sizes) -> [Option<Extent>; 3] {
        use Extent::{Matrix, Number, Vector};
        let (one, two) = (|only| [Some(only), None, None], |first, second| [Some(first), Some(second), None]);
        match self {
            Self::Det => one(Number),
            Self::Slogdet => two(Number, Number),
            Self::Inv | Self::Cholesky | Self::Power(_) | Self::Exp => one(Matrix(n, n)),
            Self::Solve | Self::SolveLu | Self::SolveTriangular(_) | Self::SolveCholesky => {
                one(Matrix(n, width))
            }
            Self::Lu => two(Matrix(n, n), Vector(n)),
            Self::Qr(form) => two(Matrix(m, form.vectors(m, n)), Matrix(form.vectors(m, n), n)),
            #[cfg(feature = "linalg")]
            Self::Eigh(Vectors::With) | Self::Eig(Vectors::With) => two(Vector(n), Matrix(n, n)),
            #[cfg(feature = "linalg")]
            Self::Eigh(Vectors::Without) | Self::Eig(Vectors::Without) | Self::Svd(None) => {
                one(Vector(m.min(n)))
            }
            #[cfg(feature = "linalg")]
            Self::Svd(Some(form)) => {
                [Vector(m.min(n)), Matrix(m, form.vectors(m, n)), Matrix(form.vectors(n, m), n)].map(Some)
            }
            #[cfg(feature = "linalg")]
            Self::Pinv(_) => one(Matrix(n, m)),
            #[cfg(feature = "linalg")]
            Self::Lstsq(_) => one(Matrix(n, width)),
        }
    }

    /// Whether `a` must be square.
    pub(crate) fn needs_square(self) -> bool {
        match self {
            Self::Qr(_) => false,
            #[cfg(feature = "linalg")]
            Self::Svd(_) | Self::Pinv(_) | Self::Lstsq(_) => false,
            _ => true,
        }
    }
}
