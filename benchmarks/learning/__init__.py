"""The learning experiment of SkillDroid, on the simulated phone."""
