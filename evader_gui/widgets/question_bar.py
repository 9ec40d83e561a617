"""A question under the picture. Unlike a dialog, it covers no video and leaves the steering keys alone."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from evader_gui.models.question import Question
from evader_gui.panels.page import label, push_button
from evader_gui.theme import px

MOST_ANSWERS = 3


class QuestionBar(QWidget):
    answered = Signal(str)
    keys_freed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._question: Question | None = None
        self.text = label(kind="question")
        self.text.setAccessibleName("Question")
        self._buttons = [push_button("") for _ in range(MOST_ANSWERS)]
        self._buttons[0].setProperty("kind", "main")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(px(3))
        row.addWidget(self.text, 7)
        for button in self._buttons:
            button.clicked.connect(lambda _=False, button=button: self.answered.emit(button.accessibleName()))
            row.addWidget(button, 3)
        self.hide()

    def refresh(self, question: Question | None) -> None:
        if question is self._question:
            return
        self._question = question
        if any(map(QPushButton.hasFocus, self._buttons)):
            self.keys_freed.emit()
        self.setVisible(question is not None)
        if question:
            self.text.setText(question.text)
            for button, answer in zip(self._buttons, [*question.answers, *[""] * MOST_ANSWERS], strict=False):
                button.setText(answer)
                button.setAccessibleName(answer)
                button.setVisible(bool(answer))
            if question.urgent:
                self._buttons[0].setFocus(Qt.FocusReason.TabFocusReason)
