"""What the Snakefile and the stage scripts need: the jobs of a round, and how they are started."""
