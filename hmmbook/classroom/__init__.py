"""What a teacher needs: exercises, exports, and the logic behind the classroom widgets."""
