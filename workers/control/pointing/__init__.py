"""From a goal to the motors' speed steps."""
