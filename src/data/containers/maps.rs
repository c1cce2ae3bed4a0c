//! Maps, whose members are named by their keys and always visited in the keys' order.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;
use std::hash::{BuildHasher, Hash};
use std::str::FromStr;

use crate::backend::Backend;
use crate::data::path::named;
use crate::data::{FromTensors, MapTensors, Path, Rebuild, Source, Tensors, Visit, Visitor, Walk};
use crate::error::{ErrorKind, Result};

fn sorted<'a, K: Ord, P>(map: impl IntoIterator<Item = (&'a K, &'a P)>) -> Vec<(&'a K, &'a P)> {
    let mut entries = Vec::from_iter(map);
    entries.sort_by_key(|&(key, _)| key);
    entries
}

/// The key in a name. A key may hold dots, so it is the shortest start that leaves `P` a name of its own.
fn key_of<P: FromTensors>(name: &str) -> Option<&str> {
    let splits = name.match_indices('.').map(|(dot, _)| (&name[..dot], Some(&name[dot + 1..])));
    splits.chain([(name, None)]).find(|&(_, rest)| P::claims_name(rest)).map(|(key, _)| key)
}

fn load_entries<K: FromStr, P: FromTensors, M: FromIterator<(K, P)>>(
    path: &Path<'_>,
    source: &mut Source,
) -> Option<M> {
    let keys: BTreeSet<String> =
        source.names_under(path).filter_map(key_of::<P>).map(str::to_owned).collect();
    let load = |text: &String| {
        let path = path.child(text);
        let Ok(key) = text.parse() else {
            let wanted = std::any::type_name::<K>();
            return source
                .refuse(ErrorKind::Value, format!("{} does not end in a key of type {wanted}", named(path)));
        };
        Some((key, P::from_source(&path, source)?))
    };
    let entries: Vec<_> = keys.iter().map(load).collect();
    entries.into_iter().collect()
}

macro_rules! maps {
    ($($Map:ident<K $(: $Key:ident)?, P $(, $H:ident)?>;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<K: Ord + Display, P: Tensors, $($H)?> Tensors for $Map<K, P, $($H)?> {
            fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>) {
                for (key, member) in sorted(self) {
                    member.visit_tensors(&path.child(key), visit);
                }
            }
        }

        impl<K, P, Q, $($H)?> Rebuild<$Map<K, P, $($H)?>> for $Map<K, Q, $($H)?>
        where
            K: Ord + Display + Clone $(+ $Key)?,
            Q: Rebuild<P>,
            $($H: BuildHasher + Default,)?
        {
            fn rebuild_from<V: Visitor>(source: &$Map<K, P, $($H)?>, path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self> {
                let entry = |(key, member): (&K, &P)| Ok((key.clone(), Q::rebuild_from(member, &path.child(key), walk)?));
                sorted(source).into_iter().map(entry).collect()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<K, P: MapTensors, $($H)?> MapTensors for $Map<K, P, $($H)?>
        where
            K: Ord + Display + Clone $(+ $Key)?,
            $($H: BuildHasher + Default,)?
        {
            type Backend = P::Backend;
            type On<B2: Backend> = $Map<K, P::On<B2>, $($H)?>;
        }

        impl<K, P: FromTensors, $($H)?> FromTensors for $Map<K, P, $($H)?>
        where
            K: Ord + FromStr $(+ $Key)?,
            $($H: BuildHasher + Default,)?
        {
            // Looking no deeper keeps the search for a key from branching again at each nested map.
            fn claims_name(rest: Option<&str>) -> bool {
                rest.is_some()
            }

            fn from_source(path: &Path<'_>, source: &mut Source) -> Option<Self> {
                load_entries::<K, P, Self>(path, source)
            }
        }
    )+};
}

maps! {
    BTreeMap<K, P>;
    HashMap<K: Hash, P, H>;
}
