//! Borrowing the threads of the current rayon pool, without ever depending on them.
//!
//! rayon's own `scope` and `join` wait until every job that they spawned has run, and run other jobs of the pool
//! meanwhile. Both deadlock if the user's jobs are blocked on something that the op's caller holds. So the caller
//! posts its work on a board, and spawns helpers that only look at the board. It waits for the helpers that are
//! already at work, and for no others. One that starts late finds the board empty, or joins a later op.
//! A helper watches the board for a moment after each op, so that a run of short ops need not wake it each time.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::{Cell, UnsafeCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

type Work<'a> = dyn Fn() + Sync + 'a;

/// In [`Board::state`]: helpers may join.
const OPEN: usize = 1;
/// In [`Board::state`]: one helper at work.
const HELPER: usize = 2;

/// How often the owner looks for its last helper to finish before it sleeps: for some tens of microseconds.
const SPINS: usize = 2000;

/// How long a helper waits for the next op before it goes back to its pool. Waking a thread takes longer than a short op.
const LINGER: Duration = Duration::from_micros(100);

/// How long a helper goes on joining ops, while the user's own jobs may be waiting for its thread.
const STAY: Duration = Duration::from_millis(2);

/// Where one thread, its owner, posts work.
struct Board {
    /// [`OPEN`], plus [`HELPER`] for each helper at work. Only the owner opens and closes it.
    state: AtomicUsize,
    /// Valid while `state` is not zero, and written only while it is.
    work: UnsafeCell<*const Work<'static>>,
    /// The helpers that are spawned and have not ended. Counting them bounds the queue of a blocked pool.
    spawned: AtomicUsize,
    /// How often work has been posted, so that a helper does not join the same work twice.
    posts: AtomicUsize,
    /// What a helper panicked with.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    finished: Condvar,
    /// A forked child inherits the pool's locks, but not its threads.
    process: u32,
}

// SAFETY: `work` points to a `Sync` closure, and `state` orders each write of it before the reads.
unsafe impl Sync for Board {}
// SAFETY: as above.
unsafe impl Send for Board {}

thread_local! {
    /// This thread's board, unless it is in use.
    static IDLE: Cell<Option<Arc<Board>>> = const { Cell::new(None) };
}

/// Calls `work` on this thread, and on about `helpers` others if they are free before it returns here.
pub(super) fn run(helpers: usize, work: &Work<'_>) {
    let board = IDLE.try_with(Cell::take).ok().flatten().unwrap_or_else(Board::new);
    let outcome = if board.process == std::process::id() {
        // SAFETY: the board is closed and empty, so nothing reads `work`. No helper can use the pointer after
        // `close`, which is reached even on a panic.
        unsafe { *board.work.get() = std::mem::transmute::<*const Work<'_>, *const Work<'static>>(work) };
        board.posts.fetch_add(1, Release);
        board.state.store(OPEN, Release);
        let own = catch_unwind(AssertUnwindSafe(|| {
            for _ in board.spawned.fetch_max(helpers, AcqRel)..helpers {
                let board = board.clone();
                rayon::spawn(move || board.help());
            }
            work();
        }));
        own.and(board.close().map_or(Ok(()), Err))
    } else {
        catch_unwind(AssertUnwindSafe(work))
    };
    // This fails only while the thread is ending.
    _ = IDLE.try_with(|idle| idle.set(Some(board)));
    outcome.unwrap_or_else(|panic| resume_unwind(panic));
}

impl Board {
    fn new() -> Arc<Self> {
        Arc::new(Self {
            state: AtomicUsize::new(0),
            work: UnsafeCell::new(&|| {}),
            spawned: AtomicUsize::new(0),
            posts: AtomicUsize::new(0),
            panic: Mutex::new(None),
            finished: Condvar::new(),
            process: std::process::id(),
        })
    }

    fn lock(&self) -> MutexGuard<'_, Option<Box<dyn Any + Send>>> {
        self.panic.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn help(self: Arc<Self>) {
        let (started, mut worked) = (Instant::now(), Instant::now());
        let mut last = None;
        while worked.elapsed() < LINGER && started.elapsed() < STAY {
            let posts = self.posts.load(Acquire);
            let join = |state| (state & OPEN != 0).then_some(state + HELPER);
            if last != Some(posts) && self.state.fetch_update(Acquire, Relaxed, join).is_ok() {
                self.work_and_leave();
                (last, worked) = (Some(posts), Instant::now());
            }
            std::hint::spin_loop();
        }
        self.spawned.fetch_sub(1, AcqRel);
        // The owner may just have posted work, and counted on this helper.
        if self.state.load(Acquire) & OPEN != 0 && last != Some(self.posts.load(Acquire)) {
            self.spawned.fetch_add(1, Relaxed);
            rayon::spawn(move || self.help());
        }
    }

    /// The caller has just added itself to the open `state`.
    fn work_and_leave(&self) {
        // SAFETY: `state` counts this helper, so the owner is still in `run`, where the closure is borrowed.
        let work = unsafe { &**self.work.get() };
        let outcome = catch_unwind(AssertUnwindSafe(work));
        // Leaving under the lock keeps the owner from falling asleep just after the last helper has left.
        let mut panic = self.lock();
        // A payload's `drop` could panic and poison the lock, so it runs last.
        let earlier = outcome.err().and_then(|payload| panic.replace(payload));
        if self.state.fetch_sub(HELPER, Release) == HELPER {
            self.finished.notify_one();
        }
        drop((panic, earlier));
    }

    /// Admits no more helpers, and waits for those at work. Returns the panic of one, if any.
    fn close(&self) -> Option<Box<dyn Any + Send>> {
        self.state.fetch_and(!OPEN, AcqRel);
        let is_busy = || self.state.load(Acquire) != 0;
        (0..SPINS).take_while(|_| is_busy()).for_each(|_| std::hint::spin_loop());
        let waited = self.finished.wait_while(self.lock(), |_| is_busy());
        waited.unwrap_or_else(PoisonError::into_inner).take()
    }
}
