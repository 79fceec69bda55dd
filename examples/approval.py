"""A plain function that asks before it acts. THREADLINE_AGENT=examples.approval:agent"""

notes = ["Buy milk", "Call the bank"]


def agent(turn):
    if "clear" not in turn.text.lower():
        return {"notes": notes}
    # The function stops here, and starts again from the top once the person has answered.
    if not turn.confirm(f"Clear {len(notes)} notes?"):
        return "I left them alone."
    notes.clear()
    return "Cleared."
