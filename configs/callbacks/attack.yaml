_target_: textward.callbacks.AttackCallback
