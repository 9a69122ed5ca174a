ORDERS = {"1042": "shipped"}

TOOLS = [
    {
        "name": "order_status",
        "description": "Look up an order by its number.",
        "input_schema": {"type": "object", "properties": {"number": {"type": "string"}}},
    }
]


def run_tool(call):
    status = ORDERS.get(call.input["number"], "unknown")
    return {"type": "tool_result", "tool_use_id": call.id, "content": status}
