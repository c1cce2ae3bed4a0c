//! Tuples of up to 12 members, which are named by position.

use crate::backend::{Backend, Cpu};
use crate::data::{
    FromTensors, MapTensors, Path, Rebuild, Source, Tensors, Visit, Visitor, Walk, claims_under,
};
use crate::error::Result;

macro_rules! tuples {
    (@backend) => { Cpu };
    (@backend $first:ident $($rest:ident)*) => { $first::Backend };
    (@impl $(($position:tt $P:ident $Q:ident))*) => {
        #[diagnostic::do_not_recommend]
        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($P: Tensors),*> Tensors for ($($P,)*) {
            fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>) {
                $(self.$position.visit_tensors(&path.child(&$position), visit);)*
            }
        }

        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($P, $Q: Rebuild<$P>),*> Rebuild<($($P,)*)> for ($($Q,)*) {
            fn rebuild_from<V: Visitor>(source: &($($P,)*), path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self> {
                Ok(($($Q::rebuild_from(&source.$position, &path.child(&$position), walk)?,)*))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($P: MapTensors),*> MapTensors for ($($P,)*) {
            type Backend = tuples!(@backend $($P)*);
            type On<B2: Backend> = ($($P::On<B2>,)*);
        }

        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($P: FromTensors),*> FromTensors for ($($P,)*) {
            fn claims_name(rest: Option<&str>) -> bool {
                [$(claims_under::<$P>(stringify!($position), rest)),*].contains(&true)
            }

            fn from_source(path: &Path<'_>, source: &mut Source) -> Option<Self> {
                let members = ($($P::from_source(&path.child(&$position), source),)*);
                Some(($(members.$position?,)*))
            }
        }
    };
    ([$($done:tt)*]) => { tuples!(@impl $($done)*); };
    ([$($done:tt)*] $next:tt $($rest:tt)*) => {
        tuples!([$($done)*]);
        tuples!([$($done)* $next] $($rest)*);
    };
}

tuples! {
    [] (0 P0 Q0) (1 P1 Q1) (2 P2 Q2) (3 P3 Q3) (4 P4 Q4) (5 P5 Q5) (6 P6 Q6) (7 P7 Q7) (8 P8 Q8) (9 P9 Q9)
    (10 P10 Q10) (11 P11 Q11)
}
