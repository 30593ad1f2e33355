int answer(void) { return BUILD; }
