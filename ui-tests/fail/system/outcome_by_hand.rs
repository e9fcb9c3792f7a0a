struct Score;

impl ecs::Outcome for Score {
    type Options = <() as ecs::Outcome>::Options;
    type With<O> = Self;

    fn with<O>(self) -> Self {
        self
    }

    fn report(self, _: &mut Option<String>) {}
}

fn main() {}
