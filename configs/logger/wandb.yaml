_target_: textward.commands.tracking.WeightsAndBiases
