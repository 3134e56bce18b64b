//! Kingma and Ba 2015, "Adam: a method for stochastic optimization".

/// Of the running means of the gradient and of its square. The second is shorter than the paper's, as a descent is.
const DECAYS: [f32; 2] = [0.9, 0.99];

pub struct Adam {
    /// Running means of each derivative and of its square.
    moments: Vec<[f32; 2]>,
    /// The weights that those means have gathered.
    gathered: [f32; 2],
}

impl Adam {
    pub fn new(count: usize) -> Self {
        Self { moments: vec![[0.0; 2]; count], gathered: [0.0; 2] }
    }

    pub fn step(&mut self, values: &mut [f32], gradient: &[f32], rate: f32) {
        let mix = |at: usize, mean: f32, new: f32| DECAYS[at] * mean + (1.0 - DECAYS[at]) * new;
        self.gathered = [0, 1].map(|at| mix(at, self.gathered[at], 1.0));
        for (moments, slope) in self.moments.iter_mut().zip(gradient) {
            *moments = [mix(0, moments[0], *slope), mix(1, moments[1], slope * slope)];
        }
        // In place of the paper's fixed ε: a value on which the cost hardly depends stays where it is.
        let typical = self.moments.iter().map(|it| it[1]).sum::<f32>() / values.len() as f32;
        let floor = 0.1 * typical + f32::MIN_POSITIVE;
        for (value, [mean, square]) in values.iter_mut().zip(&self.moments) {
            *value -= rate * mean / self.gathered[0] / ((square + floor) / self.gathered[1]).sqrt();
        }
    }
}
