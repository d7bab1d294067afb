"""A lab's page, played from Python: it sends what `lab.js` would, and reads what that draws."""


class Page:
    def __init__(self, lab):
        self.lab, self.screen = lab, lab._open()
        self.controls, self.notes = self.screen.form.controls, self.screen.form.notes

    def __getitem__(self, name):
        return self.screen.page.state[name]

    def ask(self, action, **more):
        self.screen.answer(action, **more)
        return self

    def move(self, **values):
        """As a hand would, and so only to values at which a control can stop."""
        for name, value in values.items():
            assert not self.controls[name].disabled
            self.controls[name].value = value
        return self

    def states(self):
        """Ask for chunks until there are no more."""
        seen = [self.screen.page.state]
        while self["busy"]:
            seen.append(self.ask("advance").screen.page.state)
        return seen

    def wait(self):
        self.states()
        return self.lab.wait()

    @property
    def enabled(self):
        return [action for action, _, enabled in self["buttons"] if enabled]

    @property
    def lines(self):
        return lines_of(self.screen.page.state)


def lines_of(state):
    """Each label's line, in the last chart that has it."""
    marks = (mark for chart in state["figure"]["charts"] for mark in chart["marks"])
    return {mark["label"]: mark for mark in marks if mark["kind"] == "Line"}
