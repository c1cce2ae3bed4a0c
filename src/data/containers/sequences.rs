//! Slices, `Vec`s and arrays, whose members are named by position.

use crate::backend::Backend;
use crate::data::load::split_position;
use crate::data::{FromTensors, MapTensors, Path, Rebuild, Source, Tensors, Visit, Visitor, Walk, named};
use crate::error::{ErrorKind, Result};

macro_rules! listed {
    ($([$($generics:tt)*] $sequence:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<P: Tensors, $($generics)*> Tensors for $sequence {
            fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>) {
                for (position, member) in self.iter().enumerate() {
                    member.visit_tensors(&path.child(&position), visit);
                }
            }
        }
    )+};
}

listed!([] [P], [] Vec<P>, [const N: usize] [P; N]);

fn rebuild_each<P, Q: Rebuild<P>>(
    source: &[P],
    path: &Path<'_>,
    walk: &mut Walk<impl Visitor>,
) -> Result<Vec<Q>> {
    source
        .iter()
        .enumerate()
        .map(|(position, member)| Q::rebuild_from(member, &path.child(&position), walk))
        .collect()
}

fn load_each<P: FromTensors>(len: usize, path: &Path<'_>, source: &mut Source) -> Option<Vec<P>> {
    // Every member is tried before the first failure counts, so that all faults are found.
    let members: Vec<_> = (0..len).map(|position| P::from_source(&path.child(&position), source)).collect();
    members.into_iter().collect()
}

fn into_array<P, const N: usize>(members: Vec<P>) -> [P; N] {
    members.try_into().unwrap_or_else(|_| unreachable!("there is a member for each position"))
}

impl<P, Q: Rebuild<P>> Rebuild<Vec<P>> for Vec<Q> {
    fn rebuild_from<V: Visitor>(source: &Vec<P>, path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self> {
        rebuild_each(source, path, walk)
    }
}

#[diagnostic::do_not_recommend]
impl<P: MapTensors> MapTensors for Vec<P> {
    type Backend = P::Backend;
    type On<B2: Backend> = Vec<P::On<B2>>;
}

impl<P: FromTensors> FromTensors for Vec<P> {
    fn claims_name(rest: Option<&str>) -> bool {
        matches!(rest.map(split_position), Some((Some(_), below)) if P::claims_name(below))
    }

    fn from_source(path: &Path<'_>, source: &mut Source) -> Option<Self> {
        load_each(source.len_at(path)?, path, source)
    }
}

impl<P, Q: Rebuild<P>, const N: usize> Rebuild<[P; N]> for [Q; N] {
    fn rebuild_from<V: Visitor>(source: &[P; N], path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self> {
        rebuild_each(source, path, walk).map(into_array)
    }
}

#[diagnostic::do_not_recommend]
impl<P: MapTensors, const N: usize> MapTensors for [P; N] {
    type Backend = P::Backend;
    type On<B2: Backend> = [P::On<B2>; N];
}

impl<P: FromTensors, const N: usize> FromTensors for [P; N] {
    fn claims_name(rest: Option<&str>) -> bool {
        Vec::<P>::claims_name(rest)
    }

    fn from_source(path: &Path<'_>, source: &mut Source) -> Option<Self> {
        if source.has(&path.child(&N)) {
            let sentence = format!("{} is past the end of an array of {N}", named(path.child(&N)));
            return source.refuse(ErrorKind::Index, sentence);
        }
        load_each(N, path, source).map(into_array)
    }
}
