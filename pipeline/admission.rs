//! Starts jobs in order, as many at once as there are threads and as their sizes allow.
//!
//! No thread ever waits for room, since a job's own parallel work needs them all. Each job that ends starts
//! those that then fit.

use std::sync::Mutex;

use rayon::Scope;

/// The most bytes of source files in work at once, unless one alone is larger. The cook of one dense mesh
/// takes about 50 times its file.
const MOST_BYTES: u64 = 48 << 20;

struct Queue<'a, F> {
    sizes: &'a [u64],
    job: F,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    next: usize,
    running: usize,
    bytes: u64,
    is_stopped: bool,
}

/// Calls `job` with each index of `sizes`. Once it has returned `false`, no more are started.
pub fn for_each(sizes: &[u64], job: impl Fn(usize) -> bool + Sync) {
    let queue = Queue { sizes, job, state: Mutex::default() };
    rayon::scope(|scope| queue.start_those_that_fit(scope));
}

impl<F: Fn(usize) -> bool + Sync> Queue<'_, F> {
    fn start_those_that_fit<'s>(&'s self, scope: &Scope<'s>) {
        let mut state = self.state.lock().expect("nothing panics with the lock");
        while let Some(&size) = self.sizes.get(state.next) {
            let has_room = state.running < rayon::current_num_threads()
                && state.bytes.saturating_add(size) <= MOST_BYTES;
            if state.is_stopped || (state.running > 0 && !has_room) {
                return;
            }
            let index = state.next;
            state.next += 1;
            state.running += 1;
            state.bytes += size;
            scope.spawn(move |scope| self.run(index, scope));
        }
    }

    fn run<'s>(&'s self, index: usize, scope: &Scope<'s>) {
        let goes_on = (self.job)(index);
        let mut state = self.state.lock().expect("nothing panics with the lock");
        state.running -= 1;
        state.bytes -= self.sizes[index];
        state.is_stopped |= !goes_on;
        drop(state);
        self.start_those_that_fit(scope);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicU64, Ordering};

    use super::*;

    fn on_four_threads(work: impl FnOnce() + Send) {
        rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap().install(work);
    }

    #[test]
    fn large_files_take_turns_and_one_over_the_limit_still_runs() {
        let sizes = [30 << 20, 30 << 20, 500 << 20, 1, 30 << 20, 30 << 20];
        let in_work = AtomicU64::new(0);
        let done = AtomicU64::new(0);
        let job = |index: usize| {
            let before = in_work.fetch_add(sizes[index], Ordering::SeqCst);
            assert!(before == 0 || before + sizes[index] <= MOST_BYTES);
            std::thread::sleep(std::time::Duration::from_millis(5));
            in_work.fetch_sub(sizes[index], Ordering::SeqCst);
            done.fetch_add(1, Ordering::SeqCst);
            true
        };
        on_four_threads(|| for_each(&sizes, job));
        assert_eq!(done.into_inner(), 6);
    }

    #[test]
    fn small_files_run_side_by_side_until_one_stops_the_rest() {
        let all_four = Barrier::new(4);
        let started = AtomicU64::new(0);
        let job = |_| {
            started.fetch_add(1, Ordering::SeqCst);
            all_four.wait();
            false
        };
        on_four_threads(|| for_each(&[1000; 9], job));
        assert_eq!(started.into_inner(), 4);
    }
}
