"""The questions, in order. Each has a template of the same name beside it."""

from exam.questions import advisers, evidence, generations, gradient, learning, memories, ppo

QUESTIONS = (gradient, ppo, learning, advisers, generations, evidence, memories)
