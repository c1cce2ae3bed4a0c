//! The plans that were used last.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use crate::backend::fourier::{FourierOp, Transform};

const MOST_PLANS: usize = 32;

/// The most that the plans' lengths add up to. A plan takes a few times the memory of one signal.
const MOST_POINTS: usize = 1 << 22;

/// So many stay whatever their lengths: enough for a transform and its inverse.
const LEAST_PLANS: usize = 2;

struct Entry {
    key: (Transform, usize),
    plan: Arc<dyn Any + Send + Sync>,
}

/// The most recently used comes last.
struct Cache(Vec<Entry>);

impl Cache {
    fn find<P: Any + Send + Sync>(&mut self, key: (Transform, usize)) -> Option<Arc<P>> {
        let place = self.0.iter().rposition(|entry| entry.key == key && entry.plan.is::<P>())?;
        self.0[place..].rotate_left(1);
        self.0.last()?.plan.clone().downcast().ok()
    }

    fn insert(&mut self, entry: Entry) {
        self.0.push(entry);
        let points =
            |entries: &[Entry]| entries.iter().map(|entry| entry.key.1).fold(0, usize::saturating_add);
        while self.0.len() > MOST_PLANS || (self.0.len() > LEAST_PLANS && points(&self.0) > MOST_POINTS) {
            self.0.remove(0);
        }
    }
}

/// The plan of type `P` for an op's transform and length. Other threads do not wait while `build` runs.
pub(super) fn plan<P: Any + Send + Sync>(op: FourierOp, build: impl FnOnce() -> P) -> Arc<P> {
    static CACHE: Mutex<Cache> = Mutex::new(Cache(Vec::new()));

    let (key, lock) = ((op.transform, op.len), || CACHE.lock().unwrap_or_else(PoisonError::into_inner));
    if let Some(plan) = lock().find(key) {
        return plan;
    }
    let (plan, mut cache) = (Arc::new(build()), lock());
    cache.find(key).unwrap_or_else(|| {
        cache.insert(Entry { key, plan: plan.clone() });
        plan
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_plans_go_when_there_are_too_many_or_they_are_too_long() {
        let (mut cache, key) = (Cache(Vec::new()), |len| (Transform::Forward, len));
        for len in 1..100 {
            cache.insert(Entry { key: key(len), plan: Arc::new(len) });
            assert_eq!(cache.find(key(1)), Some(Arc::new(1usize)));
        }
        assert_eq!(
            (cache.0.len(), cache.find::<usize>(key(2)), cache.find::<f32>(key(1))),
            (MOST_PLANS, None, None)
        );
        (1..=3).for_each(|k| cache.insert(Entry { key: key(k * MOST_POINTS), plan: Arc::new(()) }));
        assert!(cache.0.iter().map(|entry| entry.key.1).eq([2 * MOST_POINTS, 3 * MOST_POINTS]));
    }
}
