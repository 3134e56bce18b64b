//! Sleep: bodies that have been at rest for a while are stopped, and cost no solving until they are disturbed.

use super::body::Body;
use super::math::{Real, Vector};
use super::params::StepParams;

/// An island sleeps after this many seconds of rest, as in Box2D.
const TIME_TO_SLEEP: Real = 0.5;
/// Rest is under this many slops a second: 1 mm/s, the speed that the tests allow a standing stack.
const SLEEP_SPEED_SLOPS: Real = 0.2;

pub fn is_rest(linear: Vector, angular: Vector, params: &StepParams) -> bool {
    linear.length().max(angular.length()) < SLEEP_SPEED_SLOPS * params.slop
}

pub fn has_rested(body: &Body) -> bool {
    body.sleep_timer >= TIME_TO_SLEEP
}

pub fn put_to_sleep(body: &mut Body) {
    body.is_asleep = true;
    body.linear = Vector::ZERO;
    body.angular = Vector::ZERO;
}

/// Bodies that were solved together all sleep or none, and none while one of the `others` that they touch moves.
pub fn update(members: &mut [Body], others: &[Body], params: &StepParams) {
    let may_sleep = params.settings.may_sleep && !others.iter().any(Body::is_moving);
    for body in members.iter_mut() {
        let is_resting = may_sleep && is_rest(body.linear, body.angular, params);
        body.sleep_timer = if is_resting { body.sleep_timer + params.dt } else { 0.0 };
        body.is_asleep = false;
    }
    if members.iter().all(has_rested) {
        members.iter_mut().for_each(put_to_sleep);
    }
}
