format: jb-book
root: index
parts:
  - caption: I. PPO
    chapters:
      - file: chapters/01-jax
      - file: chapters/02-policy-gradient
      - file: chapters/03-ppo
      - file: chapters/04-memory
  - caption: II. The memory sequence
    chapters:
      - file: chapters/05-task
      - file: chapters/06-learning-to-learn
      - file: chapters/07-learning-from-others
  - caption: III. Generations
    chapters:
      - file: chapters/08-in-context
      - file: chapters/09-in-weights
      - file: chapters/10-is-it-true
      - file: chapters/11-when-generations-win
      - file: chapters/12-two-harder-worlds
  - caption: IV. Ways to remember
    chapters:
      - file: chapters/13-memories
      - file: chapters/14-episodic
      - file: chapters/15-frontier
      - file: chapters/16-world-model
  - caption: Practice
    chapters:
      - file: exercises
        sections:
          - glob: exercises/*
      - file: solutions
        sections:
          - glob: solutions/*
      - file: own-experiment
  - caption: The course
    chapters:
      - file: teaching
      - file: course/lectures
      - file: course/primer-probability
      - file: course/primer-mdps
      - file: course/problems
        sections:
          - glob: course/problems-*
      - file: course/assignment-1
      - file: course/assignment-2
      - file: course/projects
        sections:
          - glob: course/project-*
      - file: course/exam
        sections:
          - file: course/exam-scheme
  - caption: Reference
    chapters:
      - file: notation
      - file: glossary
      - file: api
      - file: troubleshooting
      - file: bibliography
